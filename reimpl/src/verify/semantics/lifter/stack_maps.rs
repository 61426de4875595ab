//! The instructions that tell a runtime where values are: stack maps, patch points and statepoints.

use super::Lifter;
use crate::verify::semantics::term::Term;

/// What the operands after each of these numbers are: a stack address, or a value in memory.
/// After any other, a constant.
const DIRECT: i64 = 0;
const INDIRECT: i64 = 1;
const WIDEST: u32 = 512;

impl Lifter<'_> {
    /// Its result, its number, its size, its target, the count of its arguments and their convention
    /// come before those arguments.
    pub(super) fn patch_point(&self) -> Option<()> {
        let first = usize::from(self.flags(0).def);
        self.stack_map(first + 5 + usize::try_from(self.imm(first + 3)?).ok()?)?;
        // The assembly printer makes a call of it, which its operands need not show.
        let machine = self.scope.machine;
        if !machine.roles.call_pushes_return_address && !machine.is_empty_patch_point(self.instr) {
            self.set_register(machine.link, self.undefined(self.word()));
        }
        Some(())
    }

    /// The operands from `first` on are values for the runtime to find, wherever they are.
    pub(super) fn stack_map(&self, first: usize) -> Option<()> {
        let (mut inputs, mut index) = (self.inputs(0..first), first);
        while index < self.explicit_count() {
            inputs.extend(self.recorded(&mut index, false)?);
        }
        self.perform_in_order(&self.pure(self.name, &inputs));
        Some(())
    }

    /// After its results come its number, its size, the count of its arguments, its target, those arguments,
    /// their convention and its flags. Three lists follow, each after its length: values for the runtime to
    /// read, pointers that the collector may change, and stack objects. The rest pairs those pointers.
    pub(super) fn state_point(&self) -> Option<()> {
        let first = (0..).find(|&index| !self.flags(index).def)?;
        let arguments = usize::from(u16::try_from(self.imm(first + 2)?).ok()?);
        let mut index = first + 4 + arguments + 4;
        let mut inputs = self.inputs(0..index);
        for may_change in [false, true, true] {
            let length = self.imm(index + 1)?;
            inputs.extend(self.recorded(&mut index, false)?);
            for _ in 0..length.min(self.explicit_count() as i64) {
                inputs.extend(self.recorded(&mut index, may_change)?);
            }
        }
        inputs.extend(self.inputs(index..self.explicit_count()));
        self.perform_in_order(&self.pure(self.name, &inputs));
        Some(())
    }

    /// The value that the operands at `index` stand for, which moves past them. Of one that the runtime may
    /// change in memory, the place counts, and so that has to be the program's own.
    fn recorded(&self, index: &mut usize, may_change: bool) -> Option<Option<Term>> {
        let at = *index;
        let (value, count) = match self.imm(at) {
            Some(DIRECT) => (Some(self.sum_of(at + 1..at + 3)), 3),
            Some(INDIRECT) => {
                let bytes = self.imm(at + 1).filter(|it| (1..=64).contains(it))?;
                let address = self.sum_of(at + 2..at + 4);
                let value = match may_change {
                    true => {
                        self.refuse_spill_slots();
                        self.apply("the pointers at", &[self.immediate(bytes), address], 64)
                    }
                    false => self.load(address, 8 * bytes as u32),
                };
                (Some(value), 4)
            }
            Some(_) => (Some(self.input(at + 1)), 2),
            None => (self.inputs([at]).pop(), 1),
        };
        *index += count;
        // A float may be named by a wider register than it fills.
        Some(value.map(|it| {
            if self.imm(at).is_none_or(|it| it == INDIRECT) {
                self.resize(it, WIDEST)
            } else {
                it
            }
        }))
    }
}
