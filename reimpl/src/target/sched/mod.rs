//! x86's scheduling models, as `schedule.cpp` dumps them.
//!
//! The dump is text, a record to a line. Opcodes, registers and classes go by LLVM's numbers.
//!
//! ```text
//! schedule 1                 the format's version
//! classes C...               each opcode's scheduling class
//! transient OPCODE...        those that emit no code
//! slow OPCODE...             those of high latency where a model has no figure
//! narrowed OPCODE...         those that cannot encode APX's registers, and
//! narrow WIDE NARROW         the class that each of their classes then becomes
//! default M | cpu NAME M | tune NAME M     the model for no CPU, a CPU, or a CPU to tune for
//! model POST_RA OUT_OF_ORDER LOAD SLOW     starts the next model; see `CpuModel`
//! ```

mod cpu;
mod variant;

use std::str::{FromStr, SplitAsciiWhitespace};
use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

pub use cpu::{CpuModel, Timing};
pub use variant::OperandShape;

use super::{ClassId, Opcode};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    #[error("the scheduling tables have format {0}, and this regdiff reads only format {FORMAT}")]
    Format(u32),
    #[error("the scheduling tables are damaged")]
    Damaged,
    #[error("the tables have no scheduling model for the CPU `{0}`")]
    UnknownCpu(String),
}

/// The scheduling facts of one LLVM. A CPU's model is decoded when it is first asked for.
#[derive(Debug, Default)]
pub struct Schedule {
    classes: Vec<u16>,
    transient: FixedBitSet,
    slow: FixedBitSet,
    narrowed: FixedBitSet,
    narrow: Vec<(ClassId, ClassId)>,
    by_cpu: FxHashMap<String, usize>,
    by_tuning: FxHashMap<String, usize>,
    models: Vec<(String, OnceLock<Result<CpuModel, ScheduleError>>)>,
}

impl Schedule {
    pub fn parse(dump: &str) -> Result<Self, ScheduleError> {
        let mut sections = dump.split("\nmodel ");
        let mut schedule = Self::default();
        for line in sections.next().unwrap_or_default().lines() {
            schedule.read_record(Fields::of(line))?;
        }
        schedule.models = sections
            .map(|text| (text.to_owned(), OnceLock::new()))
            .collect();
        Ok(schedule)
    }

    fn read_record(&mut self, mut fields: Fields) -> Result<(), ScheduleError> {
        match fields.word()? {
            "schedule" => match fields.number()? {
                FORMAT => {}
                other => return Err(ScheduleError::Format(other)),
            },
            "classes" => self.classes = fields.rest()?,
            "transient" => self.transient = fields.rest::<usize, _>()?,
            "slow" => self.slow = fields.rest::<usize, _>()?,
            "narrowed" => self.narrowed = fields.rest::<usize, _>()?,
            "narrow" => self
                .narrow
                .push((ClassId(fields.number()?), ClassId(fields.number()?))),
            "default" => drop(self.by_cpu.insert(String::new(), fields.number()?)),
            "cpu" => drop(self.by_cpu.insert(fields.word()?.into(), fields.number()?)),
            "tune" => drop(
                self.by_tuning
                    .insert(fields.word()?.into(), fields.number()?),
            ),
            _ => return Err(ScheduleError::Damaged),
        }
        Ok(())
    }

    /// The model for a function's `target-cpu`, which may be empty, and its `tune-cpu`.
    pub fn model(&self, cpu: &str, tune: Option<&str>) -> Result<&CpuModel, ScheduleError> {
        // An LLVM that lists nothing to tune for does not know the attribute.
        let (name, known) = match tune.filter(|_| !self.by_tuning.is_empty()) {
            Some("") => ("", &self.by_cpu),
            Some(tune) => (tune, &self.by_tuning),
            None => (cpu, &self.by_cpu),
        };
        let index = known
            .get(name)
            .ok_or_else(|| ScheduleError::UnknownCpu(name.to_owned()))?;
        let (text, model) = self.models.get(*index).ok_or(ScheduleError::Damaged)?;
        let model = model.get_or_init(|| CpuModel::parse(text));
        model.as_ref().map_err(Clone::clone)
    }

    /// The names of the CPUs that share each model, and whether they run the post-allocation scheduler.
    pub fn cpus_by_model(&self) -> Vec<(bool, Vec<&str>)> {
        let runs = |(text, _): &(String, _)| (text.starts_with('1'), Vec::new());
        let mut families: Vec<(bool, Vec<&str>)> = self.models.iter().map(runs).collect();
        for (cpu, &model) in self.by_cpu.iter().filter(|(cpu, _)| !cpu.is_empty()) {
            families
                .get_mut(model)
                .into_iter()
                .for_each(|(_, cpus)| cpus.push(cpu));
        }
        families
            .iter_mut()
            .for_each(|(_, cpus)| cpus.sort_unstable());
        families
    }

    pub fn class(&self, opcode: Opcode) -> usize {
        self.classes[usize::from(opcode.0)].into()
    }

    pub fn is_transient(&self, opcode: Opcode) -> bool {
        self.transient.contains(opcode.0.into())
    }

    pub fn is_slow(&self, opcode: Opcode) -> bool {
        self.slow.contains(opcode.0.into())
    }

    /// What an operand's declared class becomes on a subtarget with APX's extra registers.
    pub fn class_with_apx(&self, opcode: Opcode, class: ClassId) -> ClassId {
        let pair = self.narrow.iter().find(|(wide, _)| *wide == class);
        match pair {
            Some((_, narrow)) if self.narrowed.contains(opcode.0.into()) => *narrow,
            _ => class,
        }
    }
}

/// The words of one record.
struct Fields<'a>(SplitAsciiWhitespace<'a>);

impl<'a> Fields<'a> {
    fn of(line: &'a str) -> Self {
        Self(line.split_ascii_whitespace())
    }

    fn word(&mut self) -> Result<&'a str, ScheduleError> {
        self.0.next().ok_or(ScheduleError::Damaged)
    }

    fn number<T: FromStr>(&mut self) -> Result<T, ScheduleError> {
        self.word()?.parse().or(Err(ScheduleError::Damaged))
    }

    fn rest<T: FromStr, C: FromIterator<T>>(self) -> Result<C, ScheduleError> {
        self.0
            .map(|word| word.parse().or(Err(ScheduleError::Damaged)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reg::PhysReg;

    const DUMP: &str = "schedule 1\nclasses 0 1 1\ncpu small 0\ntune small 0\nmodel 1 0 3 30\n\
        timings 0 1\nvariant 2 same 1 0 is 2 imm 2 7 unknown is 1\ntiming default\n\
        timing unbuffered write 4 9 write -1 0 read 1 9 3\ntiming buffered write 0 0\n";

    #[test]
    fn a_variant_picks_its_timing_by_operands() {
        let schedule = Schedule::parse(DUMP).unwrap();
        let model = schedule.model("other", Some("small")).unwrap();
        let latency = |second, imm| {
            let regs = [1, second].map(|reg| OperandShape::Reg(PhysReg(reg)));
            let shape = |index| *regs.get(index).unwrap_or(&OperandShape::Imm(imm));
            Some(model.timing(Opcode(2), 1, shape)?.unwrap().latency)
        };
        assert_eq!(latency(1, 0), Some(0));
        assert_eq!(latency(2, 0), Some(1000));
        assert_eq!(latency(2, 7), None);
    }

    #[test]
    fn a_read_advance_shortens_only_its_own_write() {
        let schedule = Schedule::parse(DUMP).unwrap();
        let model = schedule.model("small", None).unwrap();
        let timing = model.timing(Opcode(1), 1, |_| OperandShape::Other).unwrap();
        let latency = |def, read| timing.unwrap().operand_latency(def, timing, read);
        assert_eq!(latency(0, 1), Some(1));
        assert_eq!(latency(0, 0), Some(4));
        assert_eq!(latency(1, 1), Some(1000));
        assert_eq!(latency(2, 0), None);
    }

    #[test]
    fn newer_formats_and_unknown_cpus_are_refused() {
        let error = Schedule::parse("schedule 2\n").unwrap_err();
        assert_eq!(error, ScheduleError::Format(2));
        let error = Schedule::parse(DUMP).unwrap().model("z80", None).err();
        assert_eq!(error, Some(ScheduleError::UnknownCpu("z80".into())));
    }
}
