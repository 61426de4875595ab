//! Can each instruction be encoded with the operands that it was given? A proof of values follows
//! registers by their names and takes immediates at their value, and so cannot see that the
//! processor would read something else, or refuse.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::mir::{Function, Instr, Module, Operand};
use crate::reg::PhysReg;
use crate::target::Opcode;

use crate::verify::encoding::{Encoding, Unmet};
use crate::verify::fault::quote;
use crate::verify::semantics::{Field, Kind, Lifter, Machine, Scope, Signature, Terms};

/// An operand that its instruction may not have.
pub(super) struct Breach<'a> {
    pub instr: &'a Instr,
    /// `None` for an immediate.
    pub register: Option<PhysReg>,
    /// Which demand it breaks.
    pub demand: &'static str,
    pub message: String,
}

/// The first breach of the later version. One that the earlier version has in an instruction with
/// the same opcode is not the fault of a pass in between. `immediates_fit` says that those need no second look.
pub(super) fn first_breach<'a>(
    machine: &Machine<'a>,
    [earlier, later]: [(&'a Module, &'a Function); 2],
    immediates_fit: bool,
) -> Option<Breach<'a>> {
    let ir = earlier.0.ir_function(earlier.1);
    let subtarget = ir.subtarget(machine.target);
    let rule = Operands {
        machine,
        encoding: Encoding::new(machine, &subtarget),
    };
    let breaches = |(module, function): (&'a Module, &'a Function)| -> Vec<Breach<'a>> {
        let terms = Terms::of(function);
        let signature = Signature::new(
            module.ir_function(function),
            &subtarget,
            machine.target,
            module,
        );
        let scope =
            (!immediates_fit).then(|| Scope::new(machine, &terms, (module, function), signature));
        let instrs = function.instrs().filter(|it| !machine.is_annotation(it));
        (instrs.filter_map(|it| {
            rule.in_registers(it)
                .or_else(|| rule.in_results(it))
                .or_else(|| rule.in_immediates(it, scope.as_ref()?))
        }))
        .collect()
    };
    let found = breaches(later);
    let key = |breach: &Breach| (breach.instr.opcode, breach.demand);
    let inherited: FxHashSet<(Opcode, &str)> = match found.is_empty() {
        true => FxHashSet::default(),
        false => breaches(earlier).iter().map(key).collect(),
    };
    (found.into_iter().find(|it| !inherited.contains(&key(it))))
        .or_else(|| rule.moved_from_fixed(earlier.1, later.1))
        .or_else(|| {
            let signature = Signature::new(ir, &subtarget, machine.target, earlier.0);
            rule.in_missing_bank(&signature, earlier.1, later.1)
                .or_else(|| rule.in_missing_extension(&signature, earlier.1, later.1))
        })
}

/// Whether the function or the command line says this of the subtarget. Otherwise it may be any.
fn states(signature: &Signature, attribute: &str, option: &str) -> bool {
    let value = signature.target.options.get(option);
    signature.has_attribute(attribute) || value.is_some_and(|it| it != "native")
}

struct Operands<'r, 'a> {
    machine: &'r Machine<'a>,
    encoding: Encoding<'r, 'a>,
}

impl<'a> Operands<'_, 'a> {
    fn report(
        &self,
        instr: &'a Instr,
        register: PhysReg,
        demand: &'static str,
        why: &str,
    ) -> Breach<'a> {
        let (quoted, name) = (
            quote(instr, self.machine.target),
            self.machine.name(register),
        );
        Breach {
            instr,
            register: Some(register),
            demand,
            message: format!("in {quoted}, {name} {why}"),
        }
    }

    fn in_registers(&self, instr: &'a Instr) -> Option<Breach<'a>> {
        let desc = self.machine.tables.desc(instr.opcode);
        let is_implicit = |index: usize| instr.operands[index].is_implicit();
        self.encoding.unmet(instr).into_iter().find_map(|unmet| {
            let demand = match unmet {
                // The class of a tail call's target depends on the convention, which `preserved` follows.
                Unmet::Class { .. } if desc.is_call() && desc.is_return() => return None,
                Unmet::Class { .. } => "class",
                Unmet::Tie { .. } => "tie",
                // Passes add such operands to tell liveness.
                Unmet::EarlyClobber { read, def } if is_implicit(read) || is_implicit(def) => {
                    return None;
                }
                Unmet::EarlyClobber { .. } => "early-clobber",
                Unmet::Prefix { .. } => "encoding",
            };
            let why = self.encoding.why(unmet, instr);
            Some(self.report(instr, unmet.registers(instr)[0], demand, &why))
        })
    }

    /// What a load does is unpredictable if two of its results, such as its value and its new base, share a register.
    fn in_results(&self, instr: &'a Instr) -> Option<Breach<'a>> {
        let (machine, tables) = (self.machine, self.machine.tables);
        let results = || {
            let defs = (0..tables.desc(instr.opcode).def_count).filter_map(|it| instr.reg(it));
            defs.filter(|&reg| reg != PhysReg::NONE && !machine.is_zero(machine.lanes.whole(reg)))
        };
        let shares = |&(place, reg): &(usize, PhysReg)| {
            results().take(place).any(|it| tables.overlaps(it, reg))
        };
        let (_, register) = results()
            .enumerate()
            .find(shares)
            .filter(|_| tables.desc(instr.opcode).may_load())?;
        Some(self.report(instr, register, "results", "takes two results"))
    }

    /// A register that the mode or the stated features do not give, unless the earlier version needs one too.
    fn in_missing_bank(
        &self,
        signature: &Signature,
        earlier: &Function,
        later: &'a Function,
    ) -> Option<Breach<'a>> {
        let (machine, is_stated) = (self.machine, states(signature, "target-features", "mattr"));
        let is_narrow = !machine.target.triple.is_64_bit();
        let unusable =
            (is_stated || is_narrow).then(|| machine.isa.unusable_registers(signature))?;
        let missing = machine.missing_banks(signature);
        let is_missing = |reg| {
            // A fixed register, such as a segment's, is there although no value can be kept in it.
            unusable.contains(reg)
                && machine.tables.in_allocatable_class(reg)
                && !machine.lanes.fixed.contains(reg)
                || is_stated && machine.touches(reg, &missing)
        };
        let first = |instr: &Instr| {
            let named = instr.regs().filter(|it| !it.flags.implicit);
            named.map(|it| it.reg).find(|&reg| is_missing(reg))
        };
        let (instr, register) = later.instrs().find_map(|it| Some((it, first(it)?)))?;
        let operands = earlier.instrs().flat_map(|instr| &instr.operands);
        let written = operands.filter_map(|operand| match operand {
            Operand::Virtual(reg) => reg.class(),
            _ => None,
        });
        let declared = earlier.virtual_classes.iter().map(|it| &*it.1);
        let mut classes = declared
            .chain(written)
            .filter_map(|it| machine.lanes.class(it));
        let is_needed = earlier
            .instrs()
            .any(|it| first(it).is_some() || machine.is_completed_later(it))
            || classes.any(|it| machine.tables.class(it).members.iter().all(is_missing));
        let why = "is a register that the subtarget lacks";
        (!is_needed).then(|| self.report(instr, register, "bank", why))
    }

    /// An instruction that the stated processor lacks, unless the earlier version needs its extension too.
    fn in_missing_extension(
        &self,
        signature: &Signature,
        earlier: &Function,
        later: &'a Function,
    ) -> Option<Breach<'a>> {
        let (machine, tables) = (self.machine, self.machine.tables);
        if !states(signature, "target-features", "mattr")
            && !states(signature, "target-cpu", "mcpu")
        {
            return None;
        }
        let lacked = |instr: &Instr| {
            (machine.isa.extension(instr, tables)).filter(|&it| !signature.has_feature(it))
        };
        let (instr, extension) = later.instrs().find_map(|it| Some((it, lacked(it)?)))?;
        let is_needed = earlier.instrs().any(|it| lacked(it) == Some(extension));
        (!is_needed).then(|| Breach {
            instr,
            register: instr.reg(0),
            demand: "extension",
            message: format!(
                "{} needs {extension}, which the subtarget lacks",
                quote(instr, machine.target)
            ),
        })
    }

    /// An offset from a stack object may be anything, since the object has no place yet.
    fn in_immediates(&self, instr: &'a Instr, scope: &Scope) -> Option<Breach<'a>> {
        let has = |kind: fn(&Operand) -> bool| instr.operands.iter().any(kind);
        if !has(|it| it.as_imm().is_some()) || has(|it| matches!(it, Operand::Frame(..))) {
            return None;
        }
        let step = Lifter::new(scope, instr, &[]).lift();
        let (field, value) = step.misfit(instr)?;
        let Field {
            range, multiple, ..
        } = field;
        let values = match multiple {
            1 => "the numbers".to_owned(),
            _ => format!("the multiples of {multiple}"),
        };
        Some(Breach {
            instr,
            register: None,
            demand: "immediate",
            message: format!(
                "in {}, the immediate {value} cannot be encoded: its field holds {values} from {} to {}",
                quote(instr, self.machine.target),
                range.start(),
                range.end()
            ),
        })
    }

    /// The text of inline assembly may name the register that a constraint fixes, so no pass may change it.
    fn moved_from_fixed(&self, earlier: &'a Function, later: &'a Function) -> Option<Breach<'a>> {
        let assembly = |function: &'a Function| {
            let instrs = function
                .instrs()
                .filter(|it| self.machine.kind(it) == Kind::InlineAsm);
            instrs.filter_map(|instr| Some((&*instr.symbol()?.name, instr)))
        };
        let mut originals = FxHashMap::<&str, Vec<&Instr>>::default();
        assembly(earlier).for_each(|(text, instr)| originals.entry(text).or_default().push(instr));
        assembly(later).find_map(|(text, instr)| {
            let mut moves = originals
                .get(text)?
                .iter()
                .map(|original| moved(original, instr));
            let [fixed, register] = moves.next()?.filter(|_| moves.all(|it| it.is_some()))?;
            // x87 names its registers by their place on a stack.
            self.machine
                .isa
                .is_plain_operand(self.machine.tables.reg_name(fixed))
                .then_some(())?;
            let why = format!(
                "stands where a constraint names {}",
                self.machine.name(fixed)
            );
            Some(self.report(instr, register, "fixed-register", &why))
        })
    }
}

/// The first fixed register of `original` that is another in `instr`, and that other.
fn moved(original: &Instr, instr: &Instr) -> Option<[PhysReg; 2]> {
    let groups = original.asm_groups().zip(instr.asm_groups());
    let fixed = groups.filter(|(old, _)| old.is_fixed());
    let mut places = fixed.flat_map(|(old, new)| old.operands.zip(new.operands));
    places.find_map(|(old, new)| {
        Some([original.reg(old)?, instr.reg(new)?]).filter(|[old, new]| old != new)
    })
}
