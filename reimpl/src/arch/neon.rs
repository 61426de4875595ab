//! The loads and stores of structures, which NEON has on both ARM and AArch64.

use crate::verify::semantics::{Lifter, Term};

/// Memory holds structures of `fields` elements. Each field has an equal share of the registers.
#[derive(Clone, Copy)]
pub struct Structures {
    pub fields: u32,
    /// In bits.
    pub element: u32,
    pub reach: Reach,
    /// What the first address has to be a multiple of.
    pub alignment: u32,
}

#[derive(Clone, Copy)]
pub enum Reach {
    /// A structure for each lane.
    AllLanes,
    /// One structure, in this lane.
    Lane(u32),
    /// One structure, in every lane.
    Repeated,
}

impl Structures {
    /// How much memory goes with registers of `bits` in all.
    pub fn bytes(self, bits: u32) -> i64 {
        i64::from(match self.reach {
            Reach::AllLanes => bits / 8,
            _ => self.fields * self.element / 8,
        })
    }

    /// The new value of registers of `width` bits each, which side by side held `old`.
    pub fn load(self, m: &Lifter, address: Term, old: Term, width: u32) -> Term {
        let (bits, element) = (m.bits(old), self.element);
        let (share, size) = (bits / self.fields, self.access_bits(width));
        let accesses = (0..8 * self.bytes(bits) as u32 / size).map(|place| {
            let loaded = m.load(m.offset(address, (place * size / 8).into()), size);
            self.align(m, place);
            self.in_order(m, loaded)
        });
        let memory = m.concat(&Vec::from_iter(accesses));
        let field = |field: u32| m.slice(memory, field * element, element);
        match self.reach {
            Reach::AllLanes => self.transposed(m, memory, self.fields),
            Reach::Lane(lane) => (0..self.fields).fold(old, |value, place| {
                m.insert(value, place * share + lane * element, field(place))
            }),
            Reach::Repeated => {
                let lanes = (0..bits / element).map(|lane| field(lane * element / share));
                m.concat(&Vec::from_iter(lanes))
            }
        }
    }

    pub fn store(self, m: &Lifter, address: Term, value: Term, width: u32) {
        let (share, size) = (m.bits(value) / self.fields, self.access_bits(width));
        let memory = match self.reach {
            Reach::Lane(lane) => {
                let field =
                    |place| m.slice(value, place * share + lane * self.element, self.element);
                m.concat(&Vec::from_iter((0..self.fields).map(field)))
            }
            _ => self.transposed(m, value, share / self.element),
        };
        for place in 0..m.bits(memory) / size {
            let part = self.in_order(m, m.slice(memory, place * size, size));
            m.store(m.offset(address, (place * size / 8).into()), part);
            self.align(m, place);
        }
    }

    fn access_bits(self, width: u32) -> u32 {
        match self.reach {
            Reach::AllLanes => width,
            _ => self.element,
        }
    }

    fn align(self, m: &Lifter, place: u32) {
        if place == 0 {
            m.require_alignment(self.alignment);
        }
    }

    /// The first element is at the lowest address, whatever the order of its bytes.
    fn in_order(self, m: &Lifter, value: Term) -> Term {
        match m.target.triple.is_little_endian() {
            true => value,
            false => m.reverse(value, self.element),
        }
    }

    /// Reads the elements as rows of `columns`, and gives them column by column.
    fn transposed(self, m: &Lifter, value: Term, columns: u32) -> Term {
        let count = m.bits(value) / self.element;
        if self.fields == 1 || columns == 0 {
            return value;
        }
        let places = (0..columns).flat_map(|column| (column..count).step_by(columns as usize));
        let elements = places.map(|place| m.slice(value, place * self.element, self.element));
        m.concat(&Vec::from_iter(elements))
    }
}
