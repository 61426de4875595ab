//! Writes the accesses that the late passes rewrite: atomic operations, and runs of neighbours.

use super::control::{MEMORY, Writer};
use super::palette::element;
use super::program::{Atomic, CURSOR, Place, Run};
use super::values::bits;

/// The others of `atomicrmw` become loops around `cmpxchg` before instructions are selected.
const OPERATIONS: [&str; 13] = [
    "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin", "load", "store",
];
const ORDERINGS: [&str; 5] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];
/// Also those of a comparison that fails.
const LOAD_ORDERINGS: [&str; 3] = ["monotonic", "acquire", "seq_cst"];
const STORE_ORDERINGS: [&str; 3] = ["monotonic", "release", "seq_cst"];
/// The cell of the global that only atomic operations use.
const SHARED_CELL: usize = 15;

fn nth(choices: &[&'static str], variant: u8) -> &'static str {
    choices[usize::from(variant) % choices.len()]
}

impl Writer<'_> {
    pub(super) fn atomic(&mut self, atomic: &Atomic) {
        let (operation, variant) = (
            atomic.operation.map(|it| nth(&OPERATIONS, it)),
            atomic.ordering,
        );
        let is_extreme = operation.is_some_and(|it| it.ends_with("max") || it.ends_with("min"));
        let ty = match nth(self.palette.atomic_types, atomic.width) {
            // These become loops around `cmpxchg` too, where llc does not crash on them.
            "i128" if is_extreme => "i64",
            ty => ty,
        };
        let align = format!("align {}", bits(ty) / 8);
        let place = match atomic.place {
            Place::Pointer => self.pointer(MEMORY, ty),
            Place::Global => self.cell(SHARED_CELL, ty),
            Place::Local => {
                let (place, first) = (
                    self.pointer("%local2", ty),
                    self.read_as(atomic.expected, ty, 0),
                );
                self.emit(format!("store volatile {ty} {first}, {place}, {align}"));
                place
            }
        };
        let operand = format!("{ty} {}", self.read_as(atomic.operand, ty, variant));
        let (ordering, load_ordering) = (nth(&ORDERINGS, variant), nth(&LOAD_ORDERINGS, variant));
        let (ty, value) = match operation {
            Some("load") => (
                ty,
                format!("load atomic {ty}, {place} {load_ordering}, {align}"),
            ),
            Some("store") => {
                let ordering = nth(&STORE_ORDERINGS, variant);
                self.emit(format!(
                    "store atomic {operand}, {place} {ordering}, {align}"
                ));
                (ty, format!("freeze {operand}"))
            }
            Some(name) => (
                ty,
                format!("atomicrmw {name} {place}, {operand} {ordering}, {align}"),
            ),
            None => {
                let expected = self.read_as(atomic.expected, ty, variant);
                let weak = nth(&["", "", "", "weak "], variant);
                let pair = self.compute(format!(
                    "cmpxchg {weak}{place}, {ty} {expected}, {operand} {ordering} {load_ordering}, {align}"
                ));
                // The old value, or whether it was the expected one.
                let part = variant / 128;
                (
                    nth(&[ty, "i1"], part),
                    format!("extractvalue {{ {ty}, i1 }} {pair}, {part}"),
                )
            }
        };
        let value = self.compute(value);
        if let Some(result) = atomic.result {
            self.set(result, ty, value);
        }
    }

    pub(super) fn run(&mut self, run: &Run) {
        let ty = self.outer_type(run.like);
        let align = format!("align {}", (bits(element(ty)) / 8).min(8));
        self.advance(run.strides[0]);
        let cursor = self.read(CURSOR);
        let (base, pointer) = (self.pointer(&cursor, ty), self.palette.pointer_to(ty));
        let address = |writer: &mut Self, index: i8| {
            writer.compute(format!("getelementptr {ty}, {base}, i32 {index}"))
        };
        for (&to, index) in run.loads.iter().zip(run.starts[0]..) {
            let address = address(self, index);
            let value = self.compute(format!("load {ty}, {pointer} {address}, {align}"));
            self.set(to, ty, value);
        }
        for (&from, index) in run.stores.iter().zip(run.starts[1]..) {
            let (value, address) = (self.read_as(from, ty, 0), address(self, index));
            self.emit(format!("store {ty} {value}, {pointer} {address}, {align}"));
        }
        self.advance(run.strides[1]);
    }

    fn advance(&mut self, double_words: i8) {
        if double_words != 0 {
            let (ty, cursor, bytes) =
                (self.outer_type(CURSOR), self.read(CURSOR), double_words * 8);
            let moved = self.compute(format!("getelementptr i8, {ty} {cursor}, i32 {bytes}"));
            self.set(CURSOR, ty, moved);
        }
    }
}
