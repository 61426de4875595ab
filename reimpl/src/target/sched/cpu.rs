//! The scheduling model that a family of CPUs shares.
//!
//! ```text
//! timings T...               each scheduling class's timing; absent if the model has no figures
//! variant OPCODE TREE        for an opcode whose timing depends on its operands
//! timing default             the next timing, for a class that the model leaves out, or
//! timing buffered|unbuffered (write CYCLES ID)... (read USE ID CYCLES)...
//! ```

use rustc_hash::FxHashMap;

use super::variant::{OperandShape, Variant};
use super::{Fields, ScheduleError};
use crate::target::Opcode;

/// What LLVM makes of a latency that a model declares unknown.
const UNKNOWN_LATENCY: u32 = 1000;

#[derive(Debug)]
pub struct CpuModel {
    /// Whether the post-allocation scheduler runs without being forced.
    pub schedules_after_allocation: bool,
    pub out_of_order: bool,
    /// The latencies of a load and of a slow opcode that have no timing.
    pub load_latency: u32,
    pub slow_latency: u32,
    by_class: Vec<usize>,
    variants: FxHashMap<Opcode, Variant>,
    timings: Vec<Option<Timing>>,
}

impl CpuModel {
    pub(super) fn parse(text: &str) -> Result<Self, ScheduleError> {
        let mut lines = text.lines().map(Fields::of);
        let mut head = lines.next().ok_or(ScheduleError::Damaged)?;
        let mut model = Self {
            schedules_after_allocation: head.word()? == "1",
            out_of_order: head.word()? == "1",
            load_latency: head.number()?,
            slow_latency: head.number()?,
            by_class: Vec::new(),
            variants: FxHashMap::default(),
            timings: Vec::new(),
        };
        for mut fields in lines {
            match fields.word()? {
                "timings" => model.by_class = fields.rest()?,
                "timing" => model.timings.push(Timing::parse(fields)?),
                "variant" => {
                    let opcode = Opcode(fields.number()?);
                    model.variants.insert(opcode, Variant::parse(&mut fields)?);
                }
                _ => return Err(ScheduleError::Damaged),
            }
        }
        Ok(model)
    }

    /// An instruction's timing: `Some(None)` where the model gives no figures, and `None` where
    /// they depend on its operands in a way that the dumper could not learn.
    pub fn timing(
        &self,
        opcode: Opcode,
        class: usize,
        operand: impl Fn(usize) -> OperandShape,
    ) -> Option<Option<&Timing>> {
        let index = match self.variants.get(&opcode) {
            Some(variant) => Some(variant.resolve(&operand)?),
            None => self.by_class.get(class).copied(),
        };
        Some(index.and_then(|index| self.timings.get(index)?.as_ref()))
    }
}

#[derive(Debug, Default)]
pub struct Timing {
    /// Of its slowest result.
    pub latency: u32,
    /// It uses a resource that issues in order, even on an out-of-order CPU.
    pub unbuffered: bool,
    writes: Vec<Write>,
    advances: Vec<ReadAdvance>,
}

#[derive(Debug)]
struct Write {
    cycles: u32,
    id: u16,
}

/// An operand that is needed some cycles after its instruction issues.
#[derive(Debug)]
struct ReadAdvance {
    read: usize,
    /// The kind of write that it applies to, or 0 for all.
    write_id: u16,
    cycles: i32,
}

impl Timing {
    fn parse(mut fields: Fields) -> Result<Option<Self>, ScheduleError> {
        let mut timing = Self::default();
        match fields.word()? {
            "default" => return Ok(None),
            kind => timing.unbuffered = kind == "unbuffered",
        }
        while let Ok(entry) = fields.word() {
            if entry == "write" {
                let cycles = fields.number::<i32>()?.try_into();
                let cycles = cycles.unwrap_or(UNKNOWN_LATENCY);
                let id = fields.number()?;
                timing.writes.push(Write { cycles, id });
                timing.latency = timing.latency.max(cycles);
            } else {
                timing.advances.push(ReadAdvance {
                    read: fields.number()?,
                    write_id: fields.number()?,
                    cycles: fields.number()?,
                });
            }
        }
        Ok(Some(timing))
    }

    /// From this instruction's def number `def` to the reader's read number `read`, if the model
    /// has a figure for that def.
    pub fn operand_latency(&self, def: usize, reader: Option<&Self>, read: usize) -> Option<u32> {
        let write = self.writes.get(def)?;
        let mut advances = reader.into_iter().flat_map(|reader| &reader.advances);
        let advance = advances
            .find(|advance| advance.read == read && [0, write.id].contains(&advance.write_id))
            .map_or(0, |advance| advance.cycles);
        Some(write.cycles.saturating_add_signed(-advance))
    }
}
