//! What the checker needs to know of a target's machine code.

use std::borrow::Cow;

use super::reference::Reference;
use crate::mir::{Function, Instr};
use crate::reg::PhysReg;
use crate::target::{Opcode, Tables, Target};
use crate::verify::semantics::{Machine, Signature};

/// Templates are explained in [`super::template`].
pub trait Encoder: Sync {
    fn decoder(&self, function: &Signature) -> Decoder;

    /// Why the objects of this triple cannot be read, where the format alone does not say so.
    fn unread(&self, _target: &Target) -> Option<&'static str> {
        None
    }

    /// Of the instruction that the bytes start with.
    fn length(&self, _bytes: &[u8], decoder: &Decoder) -> usize {
        decoder.granule
    }

    /// The bytes to show the disassembler for one instruction, and a prefix that was left out of them.
    fn question(&self, bytes: &[u8], _decoder: &Decoder) -> (Vec<u8>, &'static str) {
        (bytes.to_vec(), "")
    }

    /// A template that spells a decoded instruction as MIR would, such as the long form of a short one.
    fn plain(&self, _decoded: &Instr, _machine: &Machine) -> Option<Cow<'static, str>> {
        None
    }

    /// Gives a decoded instruction the predicate that earlier ones have set up in `state`, and moves that on.
    fn predicate(&self, _decoded: &mut Cow<Instr>, _state: &mut u16, _tables: &Tables) {}

    /// What an instruction of the final MIR is in the object.
    fn form(&self, instr: &Instr, context: &Environment) -> Form;

    /// A template for what may stand before the first instruction.
    fn preamble(&self, _context: &Environment) -> Option<&'static str> {
        None
    }

    /// How many bytes of the preamble a local call skips, by the symbol's `st_other`.
    fn local_entry(&self, _flags: u8) -> u64 {
        0
    }

    /// Whether two opcodes are names for one encoding.
    fn are_twins(&self, _opcodes: [Opcode; 2], _tables: &Tables) -> bool {
        false
    }

    /// Whether one field of an instruction names both.
    fn is_same_register(&self, [one, other]: [PhysReg; 2], machine: &Machine) -> bool {
        machine.lanes.whole(one) == machine.lanes.whole(other)
            && machine.tables.overlaps(one, other)
    }

    /// Whether a decoded immediate is only another reading of the same bits as a wanted one.
    fn is_same_immediate(&self, _wanted: i64, _at: &Fetched, _operand: usize) -> bool {
        false
    }

    /// Whether a decoded instruction does nothing.
    fn is_padding(&self, decoded: &Instr, machine: &Machine) -> bool;

    /// For an immediate in which MIR has an address.
    fn field<'n>(&self, at: &Fetched<'n>, operand: usize) -> AddressField<'n>;

    fn links(&self) -> &'static Links;

    /// The opcodes of thread-local accesses that have a relocation with no field, and the names of those relocations.
    fn thread_marks(&self) -> Option<(&'static str, &'static str)> {
        None
    }

    /// How the entries of a jump table are read, if this instruction that names the table says so.
    fn entries(&self, _instr: &Instr, _context: &Environment) -> Option<Entries> {
        None
    }

    /// The address in an entry of the constant pool that is not written as IR.
    fn pool_address(&self, _value: &str) -> Option<Reference> {
        None
    }

    /// Whether the routine that an expansion calls keeps every register that the opcode does not declare.
    fn calls_thrifty_helper(&self, _opcode: &str) -> bool {
        false
    }
}

/// How some code is disassembled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decoder {
    /// In the form of `-mattr`.
    pub features: String,
    /// An instruction that compilers hardly write. It keeps the disassembler's answers apart.
    pub separator: &'static [u8],
    /// Instructions start at multiples of this.
    pub granule: usize,
    /// Constants lie among the code.
    pub has_data: bool,
    pub is_64_bit: bool,
    pub is_little_endian: bool,
}

impl Decoder {
    /// With the function's own features.
    pub fn new(function: &Signature, granule: usize, separator: &'static [u8]) -> Self {
        let features = function.subtarget.features().map(|it| format!("+{it}"));
        Self {
            features: Vec::from_iter(features).join(","),
            separator,
            granule,
            has_data: false,
            is_64_bit: function.target.triple.is_64_bit(),
            is_little_endian: function.target.triple.is_little_endian(),
        }
    }
}

pub struct Environment<'c> {
    pub machine: &'c Machine<'c>,
    pub function: &'c Function,
    pub signature: Signature<'c>,
    pub decoder: &'c Decoder,
}

/// The opcodes of every target that the printer unpacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wrapper {
    /// The sled at a function's entry. With `patchable-function-entry`, it is only room.
    EntrySled,
    /// Its operands are the result or no register, the kind of access, the handler, an opcode and that one's other operands.
    FaultingAccess,
}

pub enum Form {
    Itself,
    Spelled(Cow<'static, str>),
    /// Some instructions that the printer chooses. Only what they write is judged.
    Expansion,
    /// Data among the code, under a label. It may be a copy of an entry of the constant pool.
    Data {
        label: String,
        bytes: u64,
        alignment: u64,
        entry: Option<u32>,
    },
    /// The first template, which points with `>.out` to an instruction that the second describes.
    Executes(&'static str, String),
}

impl Form {
    /// From a list of opcodes between blanks, each list with its template.
    pub fn listed(table: &[(&str, &'static str)], opcode: &str) -> Option<Self> {
        Some(Self::Spelled(listed(table, opcode)?.into()))
    }

    /// The same operands under another opcode.
    pub fn renamed(opcode: &str) -> Self {
        Self::Spelled(format!("{opcode} 0..").into())
    }
}

pub fn listed<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    Some(table.iter().find(|row| is_like(row.0, name))?.1)
}

/// Patterns stand between blanks. A star at either end stands for any text.
pub fn is_like(patterns: &str, name: &str) -> bool {
    patterns.split(' ').any(|pattern| {
        match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
            (Some(end), None) => name.ends_with(end),
            (None, Some(start)) => name.starts_with(start),
            (None, None) => name == pattern,
            (Some(_), Some(_)) => name.contains(pattern.trim_matches('*')),
        }
    })
}

/// A decoded instruction in its place.
pub struct Fetched<'f> {
    pub address: u64,
    /// From its first byte to the end of the section.
    pub bytes: &'f [u8],
    pub length: usize,
    pub instr: Cow<'f, Instr>,
    /// The opcode's.
    pub name: &'f str,
    pub decoder: &'f Decoder,
}

impl<'f> Fetched<'f> {
    pub fn end(&self) -> u64 {
        self.address + self.length as u64
    }

    pub fn imm(&self, operand: usize) -> i64 {
        self.instr.imm(operand).unwrap_or(0)
    }

    /// A field that adds its value to the symbol of its relocation.
    pub fn addend(&self, value: i64) -> AddressField<'f> {
        AddressField {
            role: self.name,
            offset: 0,
            content: Holding::Addend(value),
        }
    }

    /// One that gives the distance from the instruction's first byte.
    pub fn distance(&self, bytes: i64) -> AddressField<'f> {
        AddressField {
            content: Holding::Distance(bytes),
            ..self.addend(0)
        }
    }
}

/// A field that holds an address, or a part of one.
pub struct AddressField<'n> {
    /// What [`Link::roles`] knows it by. As a rule, that is the opcode.
    pub role: &'n str,
    /// Where its relocation is in the instruction.
    pub offset: u64,
    pub content: Holding,
}

#[derive(Clone, Copy)]
pub enum Holding {
    Addend(i64),
    Distance(i64),
    /// A distance, less what another instruction adds as its [`Holding::Rest`].
    Most(i64),
    Rest(i64),
}

/// The relocations that stand for each of MIR's target flags.
pub struct Links {
    /// What the names of relocations start with.
    pub prefixes: &'static str,
    /// Those that only tell the linker what it may rewrite.
    pub markers: &'static str,
    pub rows: &'static [Link],
}

pub struct Link {
    /// Alternatives between blanks. Each has its flags between commas, without the target's name; `-` has none.
    pub flags: &'static str,
    pub roles: &'static str,
    /// By name or number. With `-`, the assembler may fill the field itself.
    pub relocations: &'static str,
    pub mode: Mode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Plain,
    /// The field holds the distance from this label.
    From(&'static str),
    /// The relocation leads to a pointer to the symbol.
    Indirect,
    /// The same without a relocation: the field counts from so far into this section.
    InSection(&'static str, u64),
    /// Either way, but alike throughout the function.
    PerhapsIndirect,
    /// Only the low 12 bits of the addend are kept.
    WithinPage,
}

pub const fn link(flags: &'static str, roles: &'static str, relocations: &'static str) -> Link {
    Link {
        flags,
        roles,
        relocations,
        mode: Mode::Plain,
    }
}

impl Link {
    pub const fn with(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }
}

/// An entry of a jump table leads to `base + entry * scale + bias`.
pub struct Entries {
    pub bytes: u64,
    pub is_signed: bool,
    pub scale: u64,
    /// A label. Without one, the base is 0.
    pub base: Option<String>,
    pub bias: i64,
}
