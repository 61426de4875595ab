//! x86's machine code and relocations.

mod forms;
mod length;

use std::borrow::Cow;

use super::X86;
use crate::mir::Instr;
use crate::objects::Image;
use crate::reg::PhysReg;
use crate::target::{Opcode, Tables};
use crate::verify::emitted::encoder::{
    AddressField, Decoder, Encoder, Entries, Environment, Fetched, Form, Links, Mode, is_like, link,
};
use crate::verify::semantics::{Machine, Signature};
use length::outline;

/// The roles are those of [`Encoder::field`] below.
const LINKS: Links = Links {
    prefixes: "R_X86_64_ R_386_ IMAGE_REL_AMD64_ IMAGE_REL_I386_ X86_64_RELOC_",
    markers: "TLSDESC_CALL TLS_DESC_CALL",
    rows: &[
        link("- plt", "branch", "- PLT32 PC32 REL32 BRANCH"),
        link(
            "-",
            "rip",
            "- PC32 PLT32 GOTPC32 REL32 REL32_1 REL32_2 REL32_4 SIGNED SIGNED_1 SIGNED_2 SIGNED_4",
        ),
        link("- abs8", "signed*", "32S ADDR32"),
        link("- abs8", "*word", "32 DIR32 ADDR32"),
        link("- abs8", "byte", "8"),
        link("- abs8", "half", "16"),
        link("-", "wide", "64 ADDR64 UNSIGNED"),
        link(
            "gotpcrel gotpcrel-norelax",
            "rip",
            "GOTPCREL GOTPCRELX REX_GOTPCRELX #43 #46 #49 GOT GOT_LOAD",
        ),
        link("got", "word signed wide", "GOT32 GOT32X GOT64"),
        link("gotoff", "word wide", "GOTOFF GOTOFF64"),
        link("got-absolute-address", "word", "GOTPC").with(Mode::From("pic")),
        link("pic-base-offset", "wide", "GOTPC64").with(Mode::From("pic")),
        link("tlsgd", "rip word", "TLSGD TLS_GD"),
        link("tlsld tlsldm", "rip word", "TLSLD TLS_LDM"),
        link("tlsdesc", "rip word", "GOTPC32_TLSDESC TLS_GOTDESC"),
        link(
            "dtpoff",
            "signed *word wide",
            "DTPOFF32 DTPOFF64 TLS_LDO_32",
        ),
        link("gottpoff", "rip", "GOTTPOFF #44 #50"),
        link("tpoff", "signed *word wide", "TPOFF32 TPOFF64 TLS_LE_32"),
        link("ntpoff", "word", "TLS_LE"),
        link("indntpoff", "word", "TLS_IE"),
        link("gotntpoff", "word", "TLS_GOTIE"),
        link("tlvp", "rip", "TLV"),
        link("secrel", "signed *word", "SECREL"),
    ],
};

impl Encoder for X86 {
    fn decoder(&self, function: &Signature) -> Decoder {
        Decoder {
            features: String::new(),
            ..Decoder::new(function, 1, &[0x81, 0xf6, 0x77, 0x35, 0x17, 0x53])
        }
    }

    fn length(&self, bytes: &[u8], decoder: &Decoder) -> usize {
        outline(bytes, decoder.is_64_bit).length
    }

    /// The disassembler takes these for instructions of their own, or drops them.
    fn question(&self, bytes: &[u8], decoder: &Decoder) -> (Vec<u8>, &'static str) {
        let start = outline(bytes, decoder.is_64_bit).opcode;
        let is_legacy = |it: &&u8| !matches!(it, 0x0f | 0x62 | 0x8f | 0xc4 | 0xc5 | 0xd5);
        let (prefixes, mut question) = (
            Vec::from_iter(bytes[..start].iter().take_while(is_legacy)),
            bytes.to_vec(),
        );
        let is_plain = prefixes.len() == start;
        let found =
            prefixes
                .iter()
                .enumerate()
                .find_map(|(place, prefix)| match (prefix, bytes[start]) {
                    (0xf0, _) => Some((place, "lock")),
                    (0xf3, 0xa4..=0xaf) if is_plain => Some((place, "rep")),
                    (0xf2, 0xa4..=0xaf) if is_plain => Some((place, "repne")),
                    (0x3e, 0xff) if is_plain && matches!(bytes[start + 1] >> 3 & 7, 2 | 4) => {
                        Some((place, "notrack"))
                    }
                    _ => None,
                });
        let Some((place, prefix)) = found else {
            return (question, "");
        };
        question.remove(place);
        (question, prefix)
    }

    fn plain(&self, decoded: &Instr, machine: &Machine) -> Option<Cow<'static, str>> {
        forms::long_form(machine.opcode(decoded), machine.tables)
    }

    fn form(&self, instr: &Instr, context: &Environment) -> Form {
        forms::form(instr, context)
    }

    /// The flags of an opcode hold all of its encoding.
    fn are_twins(&self, opcodes: [Opcode; 2], tables: &Tables) -> bool {
        let flags = opcodes.map(|it| tables.target_flags(it));
        let names = opcodes.map(|it| {
            tables
                .opcode_name(it)
                .replace("_Int", "")
                .replace("_alt", "")
        });
        flags[0] == flags[1] && !tables.desc(opcodes[0]).is_pseudo() || names[0] == names[1]
    }

    /// The encoder pads with segment prefixes that mean nothing, and an index of zero has a name.
    fn is_same_register(&self, [wanted, found]: [PhysReg; 2], machine: &Machine) -> bool {
        let is_idle = || {
            is_like("eiz riz", machine.tables.reg_name(found))
                || machine.target.triple.is_64_bit()
                    && is_like("cs ds", machine.tables.reg_name(found))
        };
        wanted == found || wanted == PhysReg::NONE && is_idle()
    }

    fn is_same_immediate(&self, wanted: i64, at: &Fetched, operand: usize) -> bool {
        let (shape, found) = (
            outline(&at.bytes[..at.length], at.decoder.is_64_bit),
            at.imm(operand),
        );
        let is_last = operand + 1 == at.instr.operands.len();
        let bits = match at.name.trim_start_matches(char::is_alphabetic) {
            _ if !is_last => {
                if at.decoder.is_64_bit && !at.name.starts_with("LEA64_32") {
                    64
                } else {
                    32
                }
            }
            width
                if width.starts_with("64r")
                    || width.starts_with("64m")
                    || width.starts_with("64i") =>
            {
                64
            }
            width if width.starts_with("32") => 32,
            width if width.starts_with("16") => 16,
            _ => 8 * (shape.length - shape.immediate).max(1),
        };
        (wanted ^ found) << (64 - bits.min(64)) == 0
    }

    fn is_padding(&self, decoded: &Instr, machine: &Machine) -> bool {
        match machine.opcode(decoded) {
            "XCHG16ar" => decoded
                .regs()
                .all(|it| machine.tables.reg_name(it.reg) == "ax"),
            // What a hot patch replaces in 32-bit code.
            "MOV32rr" => !machine.target.triple.is_64_bit() && decoded.reg(0) == decoded.reg(1),
            name => is_like("NOOP NOOPW NOOPL NOOPQ", name),
        }
    }

    fn field<'n>(&self, at: &Fetched<'n>, operand: usize) -> AddressField<'n> {
        let (shape, value) = (
            outline(&at.bytes[..at.length], at.decoder.is_64_bit),
            at.imm(operand),
        );
        let after = at.distance(value.wrapping_add(at.length as i64));
        // An address is a base, a scale, an index, a displacement and a segment.
        let is_displacement = operand >= 3
            && at.instr.imm(operand - 2).is_some()
            && at
                .instr
                .operands
                .get(operand + 1)
                .is_some_and(|it| it.as_reg().is_some());
        let is_relative = at.decoder.is_64_bit
            && shape.displacement == shape.opcode + 2
            && at.bytes[shape.opcode + 1] & 0xc7 == 5;
        let (role, offset, slot) = match is_displacement {
            true if is_relative => ("rip", shape.displacement, after),
            true if at.decoder.is_64_bit
                && !at.bytes[..shape.opcode].contains(&0x67)
                && at.name != "LEA64_32r" =>
            {
                ("signed", shape.displacement, at.addend(value))
            }
            true if at.decoder.is_64_bit => {
                ("signed-or-word", shape.displacement, at.addend(value))
            }
            true => ("word", shape.displacement, at.addend(value)),
            false if is_like("JMP_1 JCC_1 *pcrel32 XBEGIN_4", at.name) => {
                ("branch", shape.immediate, after)
            }
            false if shape.length - shape.immediate == 8 => {
                ("wide", shape.immediate, at.addend(value))
            }
            false if shape.length - shape.immediate == 1 => {
                ("byte", shape.immediate, at.addend(value))
            }
            false if shape.length - shape.immediate == 2 => {
                ("half", shape.immediate, at.addend(value))
            }
            false if shape.is_wide || at.name == "PUSH64i32" => {
                ("signed", shape.immediate, at.addend(value))
            }
            false => ("word", shape.immediate, at.addend(value)),
        };
        AddressField {
            role,
            offset: offset as u64,
            ..slot
        }
    }

    fn links(&self) -> &'static Links {
        &LINKS
    }

    fn thread_marks(&self) -> Option<(&'static str, &'static str)> {
        Some(("TLS_desc*", "TLSDESC_CALL TLS_DESC_CALL"))
    }

    /// Position-independent 32-bit code counts them from the global offset table.
    fn entries(&self, _instr: &Instr, context: &Environment) -> Option<Entries> {
        (context.function.properties.text("jumpTable.kind") == Some("custom32")).then_some(
            Entries {
                bytes: 4,
                is_signed: true,
                scale: 1,
                base: None,
                bias: Image::OFFSET_TABLE as i64,
            },
        )
    }

    fn calls_thrifty_helper(&self, opcode: &str) -> bool {
        is_like(
            "TLS_desc* MOVPC32r ASAN_CHECK_MEMACCESS PATCHABLE_*",
            opcode,
        )
    }
}
