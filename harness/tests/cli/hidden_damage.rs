//! The shipped baseline hides no damage to ordinary functions, on any target.

use std::fs;

use quickcheck::Gen;
use regdiff::baseline::Baseline;
use regdiff::input::case::Case;
use regdiff::run::{self, Settings};
use regdiff::verdict::{CheckName, Verdict};
use regdiff_reimpl::mir::{Function, Instr, MaskOperand, Module, Operand};
use regdiff_reimpl::reg::RegMask;
use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::{parse_printed, print_module};

use crate::support::{Folder, Run, default_llc, repository};
use crate::targets::{clobber_some, targets_of};

const FUNCTIONS: usize = 4;

/// With another convention for its saves than the 64-bit one has.
const POWERPC_32: (&str, &str, &str) = ("powerpc-linux-gnu", "r14 r20 r29 f14 f30", "r5 r9 f3");

/// Callers with saves, with and without a frame pointer, each of a leaf that writes scratch registers.
fn ordinary_functions(saved: &str, scratch: &str, g: &mut Gen) -> String {
    let mut text = "declare void @outside()\n".to_owned();
    for number in 0..FUNCTIONS {
        let [saved, scratch] = [saved, scratch].map(|names| clobber_some(names, g));
        let frame = ["all", "none"][number % 2];
        text += &format!(
            "define dso_local void @leaf{number}() nounwind {{\n{scratch}\nret void\n}}\n\
             define void @f{number}() nounwind \"frame-pointer\"=\"{frame}\" {{\n\
             {saved}\ncall void @leaf{number}()\ncall void @outside()\nret void\n}}\n"
        );
    }
    text
}

/// The function's code with an instruction of the epilogue dropped, two restores swapped, or a mask widened.
fn damages(
    function: &Function,
    module: &Module,
    target: &Target,
) -> Vec<(&'static str, Vec<Instr>)> {
    let (instrs, tables) = (&function.blocks[0].instrs, &target.tables);
    let is_call = |instr: &Instr| instr.masks().next().is_some();
    let (Some(first), Some(last)) = (
        instrs.iter().position(is_call),
        instrs.iter().rposition(is_call),
    ) else {
        return Vec::new();
    };
    let mut all = Vec::new();
    let mut damage = |kind, edit: &dyn Fn(&mut Vec<Instr>)| {
        let mut copy = instrs.clone();
        edit(&mut copy);
        all.push((kind, copy));
    };
    for at in last + 1..instrs.len() - 1 {
        damage("dropped", &|code| drop(code.remove(at)));
        let is_twin = |&other: &usize| instrs[other].opcode == instrs[at].opcode;
        let written = |at: usize| {
            let mut operands = instrs[at].operands.iter();
            operands.position(|it| {
                it.as_reg().is_some_and(|it| {
                    it.flags.def && function.frame.saved_registers().any(|reg| reg == it.reg)
                })
            })
        };
        if let Some(other) = (at + 1..instrs.len() - 1).find(is_twin)
            && let (Some(a), Some(b)) = (written(at), written(other))
        {
            damage("swapped", &|code| {
                code[at].operands[a] = instrs[other].operands[b].clone();
                code[other].operands[b] = instrs[at].operands[a].clone();
            });
        }
    }
    let leaf = module
        .function(&function.name.replace('f', "leaf"))
        .unwrap();
    for reg in leaf.instrs().flat_map(Instr::defs).map(|def| def.reg) {
        damage("widened", &|code| {
            for operand in &mut code[first].operands {
                if let Operand::Mask(mask) = operand {
                    let mut preserved = mask.mask(tables).preserved().clone();
                    preserved.extend(tables.sub_regs(reg).iter().copied().chain([reg]));
                    *mask = MaskOperand::Custom(Box::new(RegMask::preserving(preserved)));
                }
            }
        });
    }
    all
}

#[test]
fn the_shipped_baseline_hides_no_damage_to_an_ordinary_function() {
    let mut baseline = Baseline::read(&repository().join("ci/baseline.toml")).unwrap();
    // So that one llc speaks for all.
    baseline
        .entries
        .iter_mut()
        .for_each(|entry| entry.llc = Default::default());
    let (llc, folder, g) = (
        default_llc(),
        Folder::with(&[]),
        &mut Gen::from_size_and_seed(8, 1),
    );
    let settings = Settings {
        checks: vec![CheckName::Preserved, CheckName::Callmask],
        ..Settings::default()
    };
    for (triple, saved, scratch) in targets_of(&llc).into_iter().chain([POWERPC_32]) {
        fs::write(folder.path("a.ll"), ordinary_functions(saved, scratch, g)).unwrap();
        let flags = format!("-mtriple={triple} -enable-ipra");
        let mut compile = folder.program(&llc.path);
        compile
            .args(flags.split(' '))
            .args(["-stop-after=livedebugvalues", "a.ll", "-o", "-"]);
        let options = [("enable-ipra", "")].into_iter().collect();
        let target = Target::new(llc.version.major(), triple, options).unwrap();
        let module = parse_printed(&Run::of(&mut compile).exits(0).stdout, &target).unwrap();
        let faults_of = |module: &Module| {
            let text = format!("# RUN: llc {flags} %s\n{}", print_module(module, &target));
            let mut records = run::judge(&Case::from_text("a.mir", text).unwrap(), &llc, &settings);
            records.retain(|record| record.verdict() == Verdict::Unsound);
            baseline.mark(&mut records);
            records
        };
        assert_eq!(faults_of(&module), [], "{triple}");
        let mut caught = Vec::new();
        for (index, function) in module.functions.iter().enumerate() {
            for (kind, code) in damages(function, &module, &target) {
                let mut damaged = module.clone();
                damaged.functions[index].blocks[0].instrs = code;
                for fault in faults_of(&damaged) {
                    assert!(!fault.known, "{triple}, {kind}: {:?}", fault.signature);
                    caught.push(kind);
                }
            }
        }
        for kind in ["dropped", "swapped", "widened"] {
            assert!(
                caught.contains(&kind),
                "{triple}: nothing {kind} was caught"
            );
        }
    }
}
