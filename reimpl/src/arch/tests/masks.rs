//! LLVM's masks for the C conventions, held against each `Abi`, which is written from the psABI.

use crate::mir::ir::CallConv;
use crate::mir::{IrFunction, Module};
use crate::reg::RegMask;
use crate::target::{Target, embedded_majors};
use crate::verify::semantics::{Machine, Signature};

/// A triple, its flags, a convention, and the names that LLVM has given to that convention's mask.
const MASKS: &[(&str, &str, CallConv, &str)] = &[
    ("x86_64-linux-gnu", "", CallConv::C, "csr_64"),
    ("x86_64-linux-gnu", "", CallConv::WIN64, "csr_win64"),
    ("x86_64-windows-msvc", "", CallConv::C, "csr_win64"),
    ("x86_64-windows-msvc", "", CallConv::X86_64_SYSV, "csr_64"),
    (
        "x86_64-windows-msvc",
        "mattr=-sse",
        CallConv::C,
        "csr_win64_nosse",
    ),
    ("i686-linux-gnu", "", CallConv::C, "csr_32"),
    ("aarch64-linux-gnu", "", CallConv::C, "csr_aarch64_aapcs"),
    (
        "arm64-apple-macosx",
        "",
        CallConv::C,
        "csr_darwin_aarch64_aapcs",
    ),
    (
        "aarch64-linux-gnu",
        "",
        CallConv::AARCH64_VECTOR,
        "csr_aarch64_aavpcs",
    ),
    (
        "aarch64-linux-gnu",
        "mattr=+sve",
        CallConv::AARCH64_SVE_VECTOR,
        "csr_aarch64_sve_aapcs",
    ),
    ("armv7-linux-gnueabihf", "", CallConv::C, "csr_aapcs"),
    ("armv7-apple-ios", "", CallConv::C, "csr_ios"),
    (
        "powerpc64le-linux-gnu",
        "",
        CallConv::C,
        "csr_ppc64_altivec",
    ),
    (
        "powerpc64-linux-gnu",
        "mattr=-altivec",
        CallConv::C,
        "csr_ppc64",
    ),
    ("powerpc-linux-gnu", "", CallConv::C, "csr_svr432"),
    (
        "powerpc-linux-gnu",
        "mattr=+altivec",
        CallConv::C,
        "csr_svr432_altivec",
    ),
    ("riscv64-linux-gnu", "", CallConv::C, "csr_ilp32_lp64"),
    (
        "riscv64-linux-gnu",
        "mattr=+d target-abi=lp64f",
        CallConv::C,
        "csr_ilp32f_lp64f",
    ),
    (
        "riscv64-linux-gnu",
        "mattr=+d target-abi=lp64d",
        CallConv::C,
        "csr_ilp32d_lp64d",
    ),
    (
        "riscv32-unknown-elf",
        "target-abi=ilp32e",
        CallConv::C,
        "csr_ilp32e_lp64e",
    ),
    (
        "riscv64-linux-gnu",
        "mattr=+v,+d target-abi=lp64d",
        CallConv::RISCV_VECTOR,
        "csr_ilp32d_lp64d_v",
    ),
    (
        "loongarch64-linux-gnu",
        "mattr=+d",
        CallConv::C,
        "csr_ilp32d_lp64d",
    ),
    (
        "loongarch64-linux-gnuf32",
        "mattr=+d",
        CallConv::C,
        "csr_ilp32f_lp64f",
    ),
    (
        "loongarch64-linux-gnu",
        "mattr=+d target-abi=lp64s",
        CallConv::C,
        "csr_ilp32s_lp64s",
    ),
    ("s390x-linux-gnu", "", CallConv::C, "csr_systemz_elf"),
];

#[test]
fn llvms_masks_for_the_c_conventions_say_what_the_abis_say() {
    for &(triple, flags, convention, name) in MASKS {
        let mut compared = 0;
        for major in embedded_majors().into_iter().filter(|&major| major >= 14) {
            let options = flags.split(' ').filter_map(|flag| flag.split_once('='));
            let target = Target::new(major, triple, options.collect()).ok();
            let Some(target) = target.filter(|target| target.tables.mask(name).is_some()) else {
                continue;
            };
            let (machine, module) = (Machine::new(&target), Module::default());
            let function = IrFunction {
                convention,
                ..IrFunction::default()
            };
            let subtarget = function.subtarget(&target);
            let signature = Signature::new(&function, &subtarget, &target, &module);
            let mut differing = machine.abi.preserved(&signature, &machine);
            differing.symmetric_difference_with(&machine.named_mask(&[name]));
            // Some masks list the link register, the stack pointer and the fixed registers, and some do not.
            let fixed = machine.abi.fixed(&signature).iter();
            differing.difference_with(
                &machine.units_of(fixed.filter_map(|name| target.tables.reg(name))),
            );
            differing.difference_with(&machine.exempt);
            let names = machine.names(&machine.registers(&differing, &differing));
            assert_eq!(names, "", "{name} of LLVM {major}");
            compared += 1;
        }
        assert!(compared >= 3, "few LLVMs have {name}");
    }
}

#[test]
fn no_released_mask_exceeds_the_psabi_and_any_further_register_does() {
    let mut triples: Vec<_> = MASKS.iter().map(|row| row.0).collect();
    triples.dedup();
    let mut wrong = Vec::new();
    for triple in triples {
        let mut compared = 0;
        for major in embedded_majors() {
            let Ok(target) = Target::new(major, triple, Default::default()) else {
                continue;
            };
            let machine = Machine::new(&target);
            let rows = machine.abi.masks_of_psabi().iter();
            let names = rows.flat_map(|row| row.0.split(' '));
            let ids: Vec<_> = names.filter_map(|name| target.tables.mask(name)).collect();
            let scratch = machine.roles.scratch.last();
            let scratch = scratch.or(machine.roles.landing_pad.last()).unwrap();
            let widen = |&id| {
                let mut kept = target.tables.named_mask(id).1.preserved().clone();
                kept.extend(target.tables.reg(scratch));
                (id, RegMask::preserving(kept))
            };
            let tables = (target.tables).with_masks(ids.iter().map(widen).collect(), Vec::new());
            let patched = Target {
                tables: tables.into(),
                ..target.clone()
            };
            let patched = Machine::new(&patched);
            let (function, module) = (IrFunction::default(), Module::default());
            let subtarget = function.subtarget(&target);
            let fixed =
                (machine.abi).fixed(&Signature::new(&function, &subtarget, &target, &module));
            let fixed = machine.units_of(fixed.iter().filter_map(|name| target.tables.reg(name)));
            for id in ids {
                let (name, mut excess) = (target.tables.named_mask(id).0, machine.beyond_psabi(id));
                excess.difference_with(&fixed);
                if !excess.is_clear() {
                    let names = machine.names(&machine.registers(&excess, &excess));
                    wrong.push(format!("{name} of LLVM {major} on {triple}: {names}"));
                }
                assert!(
                    !patched.beyond_psabi(id).is_clear(),
                    "{name} with {scratch}"
                );
                compared += 1;
            }
        }
        assert!(compared > 0, "no mask of {triple} is listed");
    }
    assert_eq!(wrong, [""; 0]);
}
