//! Calls one function on the inputs of a witness, and records what it passes, returns and stores.

use std::fmt::Write;

use regdiff_reimpl::mir::{IrFunction, Module};
use regdiff_reimpl::target::Target;
use regdiff_reimpl::verify::{Spot, Witness};

use super::driver::{Driver, GLOBAL_BYTES, GLOBALS};
use super::platform::{Cell, Platform};
use super::program::{is_quotable, probe, reserve, sections};
use super::trace::{Surroundings, platform, refusal};
use crate::check::{Halt, Job};

const RUNTIME: &str = concat!(include_str!("notes.c"), include_str!("replay.c"));
const WINDOW_BYTES: u64 = Witness::WINDOW.end - Witness::WINDOW.start;
// `replay.c` has this size too.
const _: () = assert!(WINDOW_BYTES + GLOBALS * GLOBAL_BYTES == 0x12_0000);

/// The lines of `replay.c`. A callee's number is the place of its first call in the witness.
pub(crate) fn replay(job: &Job, function: &str, witness: &Witness) -> Result<Vec<String>, Halt> {
    if let Some(detour) = witness.detour {
        return Err(refusal(&format!("it needs {detour}")));
    }
    let (platform, mir, target) = (platform(job)?, job.final_mir()?, job.target);
    let own = (mir.module.ir.function(function))
        .filter(|it| is_quotable(&it.name))
        .ok_or_else(|| refusal("the stub cannot spell the function's name"))?;
    let mut driver = Driver::new(target, if platform.is_64_bit { 8 } else { 4 });
    let provided =
        driver.surroundings(&mir.module, own, WINDOW_BYTES, |name| number(witness, name));
    let tables = Inputs {
        witness,
        module: &mir.module,
        target,
        platform,
        cells: platform.cells(target),
    };
    let appendix = [
        probe(platform, target, own, 0, ".text"),
        ".data\n.p2align 3\n.globl regdiff_probe\nregdiff_probe:\n.dc.a regdiff_probe_0\n"
            .to_owned(),
        table("presets", &tables.presets()),
        table("answers", &tables.answers()),
        table("watched", &tables.watched()),
        table("results", &tables.results(own, &driver)),
        reserve(WINDOW_BYTES + GLOBALS * GLOBAL_BYTES),
    ];
    let sections = sections(platform, Witness::WINDOW.start);
    Surroundings {
        platform,
        driver,
        appendix: appendix.concat(),
        runtime: RUNTIME,
        script: format!("ENTRY(_start)\nSECTIONS {{\n{sections}}}\n{provided}"),
    }
    .run(job)
}

/// All callees that the witness does not call share one.
fn number(witness: &Witness, callee: &str) -> usize {
    let first = witness.calls.iter().position(|it| it.callee == callee);
    first.unwrap_or(witness.calls.len())
}

/// The runtime's `struct entry`.
struct Entry {
    number: usize,
    address: String,
    bytes: Vec<u8>,
}

fn table(name: &str, entries: &[Entry]) -> String {
    let mut text = format!(".p2align 3\n.globl regdiff_{name}\nregdiff_{name}:\n");
    let mut values = String::new();
    for (
        place,
        Entry {
            number,
            address,
            bytes,
        },
    ) in entries.iter().enumerate()
    {
        let _ = writeln!(
            text,
            ".dc.a {number}, {address}, {}, regdiff_{name}_{place}",
            bytes.len()
        );
        let _ = writeln!(values, "regdiff_{name}_{place}:");
        values.extend(bytes.iter().map(|byte| format!(".byte {byte}\n")));
    }
    text + ".dc.a 0, 0, 0, 0\n" + &values
}

struct Inputs<'a> {
    witness: &'a Witness,
    module: &'a Module,
    target: &'a Target,
    platform: &'a Platform,
    cells: Vec<Cell>,
}

impl Inputs<'_> {
    /// A callee that the file defines runs as it is.
    fn has_stand_in(&self, callee: &str) -> bool {
        self.module
            .ir
            .function(callee)
            .is_none_or(|it| !it.is_definition)
    }

    fn address(&self, spot: &Spot) -> Option<String> {
        Some(match spot {
            Spot::Absolute(address) => address.to_string(),
            Spot::Stack(offset) => {
                format!("regdiff_entry_stack + ({})", offset - self.platform.pushed)
            }
            Spot::Global(name, offset) => {
                let is_known = is_quotable(name) && self.module.ir.globals.contains_key(&**name);
                is_known.then(|| format!("\"{name}\" + ({offset})"))?
            }
        })
    }

    /// The runtime writes them in this order, so the last counts.
    fn presets(&self) -> Vec<Entry> {
        let registers = self.cells.iter().rev().filter_map(|cell| {
            let mut bytes = self.witness.registers.get(&cell.reg)?.clone();
            bytes.resize(cell.bytes.len(), 0);
            if !self.platform.is_little_endian {
                bytes.reverse();
            }
            Some(Entry {
                number: 0,
                address: format!("regdiff_before + {}", cell.bytes.start),
                bytes,
            })
        });
        let memory = self.witness.memory.iter().rev().filter_map(|preset| {
            let calls = self.witness.calls[..preset.calls].iter();
            Some(Entry {
                number: calls.filter(|it| self.has_stand_in(&it.callee)).count(),
                address: self.address(&preset.spot)?,
                bytes: preset.bytes.clone(),
            })
        });
        registers.chain(memory).collect()
    }

    /// The address is 1 for a call at which the witness ends.
    fn answers(&self) -> Vec<Entry> {
        let Witness {
            calls,
            ends_at_call,
            ..
        } = self.witness;
        let answered = calls
            .iter()
            .zip(1..)
            .filter(|it| self.has_stand_in(&it.0.callee));
        let entries = answered.map(|(call, count)| Entry {
            number: number(self.witness, &call.callee),
            address: u8::from(*ends_at_call && count == calls.len()).to_string(),
            bytes: call.result.clone(),
        });
        entries.collect()
    }

    fn watched(&self) -> Vec<Entry> {
        let entries =
            self.witness
                .stored
                .iter()
                .enumerate()
                .filter_map(|(number, (spot, count))| {
                    Some(Entry {
                        number,
                        address: self.address(spot)?,
                        bytes: vec![0; *count as usize],
                    })
                });
        entries.collect()
    }

    /// Only the bytes of the result's type, since the rest of a register may rightly differ between builds.
    fn results(&self, own: &IrFunction, driver: &Driver) -> Vec<Entry> {
        let mut left = driver.bytes(&own.result.ty).unwrap_or(0) as usize;
        let entries = self.witness.results.iter().map_while(|&reg| {
            let holds = |cell: &&Cell| {
                cell.reg == reg || self.target.tables.sub_regs(cell.reg).contains(&reg)
            };
            let cell = self.cells.iter().rfind(holds).filter(|_| left > 0)?;
            let count = left.min(cell.bytes.len());
            left -= count;
            let start = match cell.is_integer && !self.platform.is_little_endian {
                true => cell.bytes.end - count,
                false => cell.bytes.start,
            };
            Some(Entry {
                number: 0,
                address: format!("regdiff_after + {start}"),
                bytes: vec![0; count],
            })
        });
        entries.collect()
    }
}
