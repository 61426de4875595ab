//! Instructions that their effects describe in full: moves, additions, loads and stores.

use super::Lifter;
use crate::verify::effect::{Effect, Expr, Location, Mark, Sum, Transfer};
use crate::verify::semantics::term::Term;

impl Lifter<'_> {
    fn effects(&self) -> Vec<Effect> {
        let mut effects = Vec::new();
        let machine = &self.scope.semantics.machine;
        machine.decode(self.instr, &self.scope.signature, &mut effects);
        effects
    }

    /// `None` if they leave anything out.
    pub fn by_effects(&self) -> Option<()> {
        let (desc, machine) = (self.desc(), &self.scope.semantics.machine);
        if desc.is_call()
            || desc.is_terminator()
            || machine.isa.predicate(self.instr, self.tables).is_some()
        {
            return None;
        }
        let effects = self.effects();
        let transfers = effects
            .iter()
            .any(|effect| matches!(effect, Effect::Load(_) | Effect::Store(_)));
        if effects.is_empty() || (desc.may_load() || desc.may_store()) && !transfers {
            return None;
        }
        for effect in effects {
            match effect {
                Effect::Set(to, value) => self.assign(to, self.evaluate(value, self.size_of(to))?),
                Effect::Load(transfer) => self.load_by(transfer),
                Effect::Store(transfer) => self.store_by(transfer),
                Effect::KeepsUpperBits => {}
                _ => return None,
            }
        }
        Some(())
    }

    /// A routine of the prologue, such as a stack probe, may list defs that it gives back.
    pub(super) fn keep_unchanged_registers(&self) {
        for effect in self.effects() {
            let reg = match effect {
                Effect::Set(Location::Reg(reg), Expr::Sum(sum)) if sum == Sum::of(reg) => reg,
                // The program strips the signature from a return address before it uses that.
                Effect::Marks(reg, Mark::Signature(_)) => reg,
                _ => continue,
            };
            self.set_register(reg, self.register(reg));
        }
    }

    fn size_of(&self, location: Location) -> u32 {
        match location {
            Location::Operand(index) => self.width(index.into()),
            Location::Reg(reg) => self.scope.semantics.lanes.bits(reg),
        }
    }

    fn fetch(&self, location: Location) -> Term {
        match location {
            Location::Operand(index) => self.get(index.into()),
            Location::Reg(reg) => self.register(reg),
        }
    }

    fn assign(&self, location: Location, value: Term) {
        match location {
            Location::Operand(index) => self.set(index.into(), value),
            Location::Reg(reg) => self.set_register(reg, value),
        }
    }

    fn evaluate(&self, value: Expr, bits: u32) -> Option<Term> {
        Some(match value {
            Expr::Sum(sum) => self.total(sum, bits),
            Expr::SignedWord(sum) => self.sign_extend(self.total(sum, 32), bits),
            Expr::Insert { of, keep, set } => {
                let of = self.resize(self.fetch(of), bits);
                let [keep, set] = [keep, set].map(|mask| self.constant(mask, bits));
                self.or(self.and(of, keep), set)
            }
            _ => return None,
        })
    }

    /// The base takes the offset, so that it folds into a stack address before an index is added.
    fn total(&self, sum: Sum, bits: u32) -> Term {
        let mut terms = (sum.terms())
            .map(|(location, factor)| self.scale(self.resize(self.fetch(location), bits), factor));
        let base = terms.next().unwrap_or_else(|| self.constant(0, bits));
        terms.fold(self.offset(base, sum.offset), |sum, term| {
            self.add(sum, term)
        })
    }

    fn load_by(&self, transfer: Transfer) {
        let address = self.total(transfer.address, self.word());
        let (bits, register_bits) = (transfer.size as u32 * 8, self.size_of(transfer.register));
        let value = match transfer.whole {
            true => self.load_from(
                address,
                self.whole_bits(bits, register_bits),
                transfer.size as u32,
            ),
            false => self.apply(self.name, &[self.load(address, bits)], register_bits),
        };
        self.assign(transfer.register, value);
    }

    fn store_by(&self, transfer: Transfer) {
        let address = self.total(transfer.address, self.word());
        let (bits, value) = (transfer.size as u32 * 8, self.fetch(transfer.register));
        let bits = if transfer.whole {
            self.whole_bits(bits, self.bits(value))
        } else {
            bits
        };
        self.store_in(address, self.resize(value, bits), transfer.size as u32);
    }

    /// Only a scalable register is moved whole through fewer bytes than it has.
    fn whole_bits(&self, moved: u32, register: u32) -> u32 {
        if register > 128 {
            moved.max(register)
        } else {
            moved
        }
    }
}
