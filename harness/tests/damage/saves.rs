//! Damage to saves, restores and masks.

use std::ops::Range;

use quickcheck::Gen;
use regdiff_reimpl::mir::{Function, Instr, MaskOperand, Operand};
use regdiff_reimpl::reg::{PhysReg, RegMask};
use regdiff_reimpl::text::print_function;
use regdiff_reimpl::verify::{Judgement, Program, Rule, Stage};

use crate::support::{Compiled, FUNCTIONS, clobber_some, targets};

impl Compiled {
    /// Callee-saved registers around a call, with and without a frame pointer.
    fn with_saves(triple: &str, saved: &str, g: &mut Gen) -> Self {
        let function = |number| {
            let frame = g.choose(&["all", "none"]).unwrap();
            let clobber = clobber_some(saved, g);
            format!(
                "define void @f{number}() nounwind \"frame-pointer\"=\"{frame}\" {{\n{clobber}\ncall void @outside()\nret void\n}}\n"
            )
        };
        let functions: String = (0..FUNCTIONS).map(function).collect();
        Self::new(
            triple,
            &[],
            &format!("declare void @outside()\n{functions}"),
        )
    }

    fn call_in(&self, function: &Function) -> Option<usize> {
        function
            .instrs()
            .position(|instr| instr.masks().next().is_some())
    }

    fn epilogue(&self, function: &Function) -> Range<usize> {
        self.call_in(function).unwrap() + 1..function.instrs().count()
    }

    /// The saved registers that an instruction loads, by their place among its operands.
    fn restored(&self, function: &Function, instr: &Instr) -> Vec<(usize, PhysReg)> {
        let desc = self.target.tables.desc(instr.opcode);
        let operands = instr.operands.iter().enumerate();
        let defs = operands.filter_map(|(place, operand)| {
            let operand = operand.as_reg()?;
            operand.flags.def.then_some((place, operand.reg))
        });
        defs.filter(|_| desc.may_load() && !desc.is_return())
            .filter(|&(_, reg)| function.frame.saved_registers().any(|saved| saved == reg))
            .collect()
    }

    /// The function at `index` is sound, and after `damage` a fault names a part of one of `regs`.
    #[track_caller]
    fn catches(
        &self,
        index: usize,
        regs: &[PhysReg],
        judge: fn(&Program, usize) -> Judgement,
        damage: impl FnOnce(&mut Vec<Instr>),
    ) -> Rule {
        let judge = |module| judge(&Program::new(module, &self.target, Stage::Final), index);
        let mut damaged = self.module.clone();
        damage(&mut damaged.functions[index].blocks[0].instrs);
        let text = print_function(&damaged.functions[index], &self.target);
        assert_eq!(
            judge(&self.module),
            Judgement::Sound,
            "before the damage:\n{text}"
        );
        let Judgement::Faults(faults) = judge(&damaged) else {
            panic!("{:?}:\n{text}", judge(&damaged));
        };
        let is_damaged = |named: &PhysReg| {
            regs.iter()
                .any(|&reg| self.target.tables.overlaps(reg, *named))
        };
        // A dropped pop also unbalances the stack, which is then the first thing to mend.
        let fault = faults.iter().find(|fault| {
            fault.registers.iter().any(is_damaged)
                || matches!(fault.rule, Rule::StackPointer | Rule::ReturnAddress)
        });
        fault.unwrap_or_else(|| panic!("{faults:?}:\n{text}")).rule
    }
}

#[test]
fn a_dropped_restore_is_caught() {
    let g = &mut Gen::from_size_and_seed(8, 1);
    for (triple, saved, _) in targets() {
        let (code, mut count) = (Compiled::with_saves(triple, saved, g), 0);
        for (index, function) in code.module.functions.iter().enumerate() {
            for at in code.epilogue(function) {
                let restored = code.restored(function, &function.blocks[0].instrs[at]);
                let regs: Vec<PhysReg> = restored.iter().map(|&(_, reg)| reg).collect();
                if !regs.is_empty() {
                    code.catches(
                        index,
                        &regs,
                        |program, index| program.preserved(index),
                        |instrs| drop(instrs.remove(at)),
                    );
                    count += 1;
                }
            }
        }
        assert!(count >= FUNCTIONS, "{triple}: only {count} restores");
    }
}

#[test]
fn two_swapped_slots_are_caught() {
    let g = &mut Gen::from_size_and_seed(8, 2);
    for (triple, saved, _) in targets() {
        let (code, mut count) = (Compiled::with_saves(triple, saved, g), 0);
        for (index, function) in code.module.functions.iter().enumerate() {
            let (instrs, epilogue) = (&function.blocks[0].instrs, code.epilogue(function));
            for (a, b) in epilogue
                .clone()
                .flat_map(|a| (a + 1..epilogue.end).map(move |b| (a, b)))
            {
                let [first, second] = [a, b].map(|at| code.restored(function, &instrs[at]));
                let (Some(&first), Some(&second)) = (first.first(), second.first()) else {
                    continue;
                };
                if instrs[a].opcode == instrs[b].opcode {
                    let swap = |damaged: &mut Vec<Instr>| {
                        damaged[a].operands[first.0] = instrs[b].operands[second.0].clone();
                        damaged[b].operands[second.0] = instrs[a].operands[first.0].clone();
                    };
                    code.catches(
                        index,
                        &[first.1, second.1],
                        |program, index| program.preserved(index),
                        swap,
                    );
                    count += 1;
                }
            }
        }
        assert!(count >= 4, "{triple}: only {count} pairs");
    }
}

#[test]
fn a_widened_mask_is_caught() {
    let g = &mut Gen::from_size_and_seed(8, 3);
    for (triple, _, scratch) in targets() {
        let pair = |number| {
            let clobber = clobber_some(scratch, g);
            format!(
                "define dso_local void @callee{number}() nounwind {{\n{clobber}\nret void\n}}\n\
                 define void @caller{number}() nounwind {{\ncall void @callee{number}()\nret void\n}}\n"
            )
        };
        let ir: String = (0..FUNCTIONS).map(pair).collect();
        let (code, mut count) = (Compiled::new(triple, &["-enable-ipra"], &ir), 0);
        let tables = &code.target.tables;
        for (index, caller) in code.module.functions.iter().enumerate() {
            let Some(at) = code.call_in(caller) else {
                continue;
            };
            let callee = code
                .module
                .function(&caller.name.replace("caller", "callee"))
                .unwrap();
            for reg in callee.instrs().flat_map(Instr::defs).map(|def| def.reg) {
                let widen = |instrs: &mut Vec<Instr>| {
                    for operand in &mut instrs[at].operands {
                        if let Operand::Mask(mask) = operand {
                            let mut preserved = mask.mask(tables).preserved().clone();
                            preserved.insert(reg);
                            preserved.extend(tables.sub_regs(reg).iter().copied());
                            *mask = MaskOperand::Custom(Box::new(RegMask::preserving(preserved)));
                        }
                    }
                };
                let rule = code.catches(
                    index,
                    &[reg],
                    |program, index| program.call_masks(index),
                    widen,
                );
                assert_eq!(rule, Rule::CalleeClobbers);
                count += 1;
            }
        }
        assert!(count >= FUNCTIONS, "{triple}: only {count} registers");
    }
}
