//! RISC-V's machine code and relocations.

mod vector;

use std::borrow::Cow;

use super::RiscV;
use crate::mir::Instr;
use crate::verify::emitted::encoder::{
    AddressField, Decoder, Encoder, Environment, Fetched, Form, Holding, Links, is_like, link,
    listed,
};
use crate::verify::emitted::reference::{Reference, Referent};
use crate::verify::semantics::{Machine, Signature};

const FORMS: &[(&str, &str)] = &[
    ("PseudoBR", "JAL $x0 0"),
    ("PseudoBRIND*", "JALR $x0 0 1"),
    ("PseudoCALLIndirect*", "JALR $x1 0 #0"),
    ("PseudoTAILIndirect*", "JALR $x0 0 #0"),
    ("PseudoRET", "JALR $x0 $x1 #0"),
    ("PseudoCALL", "AUIPC $x1 0:call; JALR $x1 $x1 ?"),
    ("PseudoCALLReg", "AUIPC 0 1:call; JALR 0 0 ?"),
    (
        "PseudoTAIL",
        "AUIPC $x6 0:call; JALR $x0 $x6 ? | AUIPC $x7 0:call; JALR $x0 $x7 ?",
    ),
    ("PseudoJump", "AUIPC 0 1:call; JALR $x0 0 ?"),
    ("PseudoAddTPRel", "ADD 0 1 2"),
    ("PseudoTLSDESCCall", "JALR 0 1 2"),
    ("PseudoVSETIVLI", "VSETIVLI 0.."),
    ("PseudoVSETVLI*", "VSETVLI 0.."),
    ("PseudoReadVLENB", "CSRRS 0 #3106 $x0"),
    ("PseudoReadVL", "CSRRS 0 #3104 $x0"),
    ("PseudoRVVInitUndef*", ""),
    ("SRET", "SRET 0.. | SRET"),
    ("MRET", "MRET 0.. | MRET"),
    ("FMV_X_W_FPR64", "FMV_X_W 0.."),
    ("UNIMP", "UNIMP | C_UNIMP"),
];

/// Each with its number.
const CONTROL_REGISTERS: &[(&str, u16)] = &[("FFLAGS", 1), ("FRM", 2), ("FCSR", 3), ("VXRM", 10)];

/// Each compressed instruction is short for another. Those that are left out drop `C_`.
const COMPRESSED: &[(&str, &str)] = &[
    ("C_ADDI4SPN C_ADDI16SP", "ADDI 0.."),
    ("C_NOP", "ADDI $x0 $x0 #0"),
    ("C_LI", "ADDI 0 $x0 1"),
    ("C_MV", "ADDI 0 1 #0"),
    ("C_J", "JAL $x0 0"),
    ("C_JAL", "JAL $x1 0"),
    ("C_JR", "JALR $x0 0 #0"),
    ("C_JALR", "JALR $x1 0 #0"),
    ("C_BEQZ", "BEQ 0 $x0 1"),
    ("C_BNEZ", "BNE 0 $x0 1"),
    ("C_NOT", "XORI 0 1 #-1"),
    ("C_ZEXT_B", "ANDI 0 1 #255"),
    ("C_ZEXT_W", "ADD_UW 0 1 $x0"),
    ("C_UNIMP", "C_UNIMP"),
];

/// The assembler makes a branch that does not reach into the opposite one, over a jump.
const OPPOSITES: &[(&str, &str)] = &[
    ("BEQ", "BNE"),
    ("BNE", "BEQ"),
    ("BLT", "BGE"),
    ("BGE", "BLT"),
    ("BLTU", "BGEU"),
    ("BGEU", "BLTU"),
];

const LINKS: Links = Links {
    prefixes: "R_RISCV_",
    markers: "RELAX ALIGN TPREL_ADD TLSDESC_CALL",
    rows: &[
        link("-", "short-branch", "- RVC_BRANCH"),
        link("-", "short-jump", "- RVC_JUMP"),
        link("- call", "JAL", "- JAL"),
        link("-", "B*", "- BRANCH"),
        link("call plt", "call", "- CALL CALL_PLT"),
        link("-", "word", "32 64"),
        link("hi", "LUI", "HI20"),
        link("lo", "store", "LO12_S"),
        link("lo", "plain", "LO12_I"),
        link("pcrel-hi", "AUIPC", "- PCREL_HI20"),
        link("pcrel-lo", "store", "- PCREL_LO12_S"),
        link("pcrel-lo", "plain", "- PCREL_LO12_I"),
        link("got-hi", "AUIPC", "GOT_HI20"),
        link("tprel-hi", "LUI", "TPREL_HI20"),
        link("tprel-lo", "store", "TPREL_LO12_S"),
        link("tprel-lo", "plain", "TPREL_LO12_I"),
        link("tls-got-hi", "AUIPC", "TLS_GOT_HI20"),
        link("tls-gd-hi", "AUIPC", "TLS_GD_HI20"),
        link("tlsdesc-hi", "AUIPC", "TLSDESC_HI20"),
        link("tlsdesc-load-lo", "plain", "TLSDESC_LOAD_LO12"),
        link("tlsdesc-add-lo", "plain", "TLSDESC_ADD_LO12"),
    ],
};

impl Encoder for RiscV {
    fn decoder(&self, function: &Signature) -> Decoder {
        Decoder::new(function, 2, &[0x37, 0x77, 0x77, 0x77])
    }

    fn length(&self, bytes: &[u8], _decoder: &Decoder) -> usize {
        match bytes.first().copied().unwrap_or(0) {
            first if first & 3 != 3 => 2,
            first if first & 0x3f == 0x1f => 6,
            _ => 4,
        }
    }

    fn plain(&self, decoded: &Instr, machine: &Machine) -> Option<Cow<'static, str>> {
        let name = machine.opcode(decoded);
        let long = name
            .strip_prefix("C_")?
            .trim_end_matches("_RV32")
            .trim_end_matches("SP");
        let long = match long {
            "ZEXT_H" => format!("ZEXT_H_RV{}", 8 * machine.word),
            _ => long.to_owned(),
        };
        Some(listed(COMPRESSED, name).map_or_else(|| format!("{long} 0..").into(), Cow::from))
    }

    fn form(&self, instr: &Instr, context: &Environment) -> Form {
        let (name, tables) = (context.machine.opcode(instr), context.machine.tables);
        let spelled = |text: String| Form::Spelled(text.into());
        let accesses = [
            ("Read", "CSRRS 0 # $x0"),
            ("Write", "CSRRW $x0 # 0"),
            ("Swap", "CSRRW 0 # 1"),
        ];
        let control = accesses.iter().find_map(|(verb, text)| {
            let register = name.strip_prefix(verb)?;
            let text = text.replace(
                '#',
                &format!(
                    "#{}",
                    listed(CONTROL_REGISTERS, register.trim_end_matches("Imm"))?
                ),
            );
            Some(if register.ends_with("Imm") {
                text.replacen(' ', "I ", 1)
            } else {
                text
            })
        });
        if let Some(opposite) = listed(OPPOSITES, name) {
            let swapped = if is_like("BEQ BNE", name) {
                format!("| {name} 1 0 2")
            } else {
                String::new()
            };
            return spelled(format!(
                "{name} 0.. {swapped} | {opposite} 0 1 @.end; JAL $x0 2"
            ));
        }
        match name {
            "HWASAN_CHECK_MEMACCESS_SHORTGRANULES" => Form::Expansion,
            _ => (control.map(spelled).or_else(|| Form::listed(FORMS, name)))
                .or_else(|| {
                    vector::template(instr, tables)
                        .filter(|_| name.starts_with("PseudoV"))
                        .map(spelled)
                })
                .or_else(|| self.plain(instr, context.machine).map(Form::Spelled))
                .unwrap_or(Form::Itself),
        }
    }

    fn is_padding(&self, decoded: &Instr, machine: &Machine) -> bool {
        machine.opcode(decoded) == "ADDI" && decoded.regs().all(|it| machine.is_zero(it.reg))
    }

    fn field<'n>(&self, at: &Fetched<'n>, operand: usize) -> AddressField<'n> {
        let word = |place: usize| {
            at.bytes
                .get(place..)
                .and_then(<[u8]>::first_chunk)
                .map_or(0, |&it| i32::from_le_bytes(it))
        };
        let (value, upper) = (at.imm(operand), i64::from(word(0) & !0xfff));
        match at.name {
            "AUIPC" if word(4) & 0x707f == 0x67 && word(4) >> 15 & 31 == word(0) >> 7 & 31 => {
                AddressField {
                    role: "call",
                    ..at.distance(upper + i64::from(word(4) >> 20))
                }
            }
            "AUIPC" => AddressField {
                content: Holding::Most(upper),
                ..at.addend(0)
            },
            "JAL" if at.length == 2 => AddressField {
                role: "short-jump",
                ..at.distance(value)
            },
            name if name == "JAL" || listed(OPPOSITES, name).is_some() => AddressField {
                role: if at.length == 2 { "short-branch" } else { name },
                ..at.distance(value)
            },
            "LUI" => at.addend(value),
            _ => AddressField {
                role: if word(0) & 0x7b == 0x23 {
                    "store"
                } else {
                    "plain"
                },
                offset: 0,
                content: Holding::Rest(value),
            },
        }
    }

    fn links(&self) -> &'static Links {
        &LINKS
    }

    fn thread_marks(&self) -> Option<(&'static str, &'static str)> {
        Some(("PseudoTLSDESCCall PseudoAddTPRel", "TLSDESC_CALL TPREL_ADD"))
    }

    /// The large code model has the bare name of a symbol there.
    fn pool_address(&self, value: &str) -> Option<Reference> {
        (!value.contains(' ') && !value.is_empty())
            .then(|| Reference::to(Referent::Global(value.into())))
    }

    fn calls_thrifty_helper(&self, opcode: &str) -> bool {
        is_like("PseudoTLSDESCCall HWASAN*", opcode)
    }
}
