//! SystemZ's machine code and relocations.

use std::borrow::Cow;

use super::SystemZ;
use crate::mir::Instr;
use crate::reg::PhysReg;
use crate::verify::emitted::encoder::{
    AddressField, Decoder, Encoder, Environment, Fetched, Form, Links, is_like, link, listed,
};
use crate::verify::semantics::{Machine, Signature};

/// A branch is spelt with its mask, as `BRCAsm` is, whatever name the disassembler has for that.
const FORMS: &[(&str, &str)] = &[
    ("Return", "BCRAsm #15 $r14d"),
    ("CondReturn", "BCRAsm 1 $r14d"),
    ("BR CallBR", "BCRAsm #15 0"),
    ("CallBCR BCR", "BCRAsm 1 2"),
    ("J JG CallJG", "BRCAsm #15 0"),
    ("BRC BRCL CallBRCL", "BRCAsm 1 2"),
    ("CallBRASL", "BRASL $r14d 0"),
    ("CallBASR", "BASR $r14d 0"),
    ("TLS_GDCALL TLS_LDCALL", "BRASL $r14d &__tls_get_offset"),
    ("GOT", "LARL 0 &_GLOBAL_OFFSET_TABLE_"),
    ("Trap", "BRCAsm #15 #2"),
    ("CondTrap", "BRCAsm 1 #2"),
    ("Serialize", "BCRAsm #14 _ | BCRAsm #15 _ | BCRAsm #15 $r0d"),
    ("MemBarrier", ""),
    ("IILF64", "IILF 0 2"),
    ("IIHF64", "IIHF 0 2"),
    ("RISBHH RISBHL", "RISBHG 0 0 2.."),
    ("RISBLH RISBLL", "RISBLG 0 0 2.."),
    ("VZERO", "VGBM 0 #0"),
    ("VONE", "VGBM 0 #65535"),
    ("CPSDRs* CPSDRh* CPSDRds CPSDRdh", "CPSDRdd 0.."),
    ("VLVGP32", "VLVGP 0.."),
    ("VLR16 VLR32 VLR64", "VLR 0.."),
    ("VL16", "VLREPH 0.."),
    ("VL32", "VLREPF 0.."),
    ("VL64", "VLREPG 0.."),
    ("VST16", "VSTEH 0.. #0"),
    ("VST32", "VSTEF 0.. #0"),
    ("VST64", "VSTEG 0.. #0"),
    ("LFER", "VLGVF 0 1 _ #0"),
    ("LFER_16", "VLGVH 0 1 _ #0"),
    ("LEFR", "VLVGF 0 0 1 _ #0"),
    ("LEFR_16", "VLVGH 0 0 1 _ #0"),
    // The last field only hints at the alignment.
    ("VL", "VL 0.. | VLAlign 0.. ?"),
    ("VST", "VST 0.. | VSTAlign 0.. ?"),
    ("VLM", "VLM 0.. | VLMAlign 0.. ?"),
    ("VSTM", "VSTM 0.. | VSTMAlign 0.. ?"),
];

/// The masks that the names of conditions stand for, from 1 on.
const CONDITIONS: [&str; 14] = [
    "O", "H", "NLE", "L", "NHE", "LH", "NE", "E", "NLH", "HE", "NL", "LE", "NH", "NO",
];

const LINKS: Links = Links {
    prefixes: "R_390_",
    markers: "TLS_GDCALL TLS_LDCALL",
    rows: &[
        link("-", "*", "- PC16DBL PC32DBL PLT16DBL PLT32DBL GOTPCDBL"),
        link("got", "*", "GOTENT"),
        link("indntpoff", "*", "TLS_IEENT"),
        // Most versions have no names for this target's flags.
        link("<unknown*", "*", "GOTENT TLS_IEENT"),
    ],
};

impl Encoder for SystemZ {
    fn decoder(&self, function: &Signature) -> Decoder {
        Decoder::new(function, 2, &[0xa7, 0x78, 0x77, 0x77])
    }

    fn length(&self, bytes: &[u8], _decoder: &Decoder) -> usize {
        [2, 4, 4, 6][usize::from(bytes.first().map_or(0, |it| it >> 6))]
    }

    fn plain(&self, decoded: &Instr, machine: &Machine) -> Option<Cow<'static, str>> {
        let name = machine.opcode(decoded);
        let always = [
            ("J JG", "BRCAsm #15 0"),
            ("BR", "BCRAsm #15 0"),
            ("BRCLAsm", "BRCAsm 0.."),
            ("NOPR", "BCRAsm #0 0"),
            ("NOPROpt", "BCRAsm #0 _"),
            ("VZERO", "VGBM 0 #0"),
            ("VONE", "VGBM 0 #65535"),
        ];
        // Some names stand for a rotation of 0, or for the bit that clears the rest.
        if let Some(stem) =
            Some(name.trim_end_matches("Opt")).filter(|it| is_like("R*", it) && it.contains("SB"))
        {
            let end = decoded.imm(4)? | if stem.ends_with('Z') { 128 } else { 0 };
            return Some(
                format!(
                    "{} 0 1 2 3 #{end} #{}",
                    stem.trim_end_matches('Z'),
                    decoded.imm(5).unwrap_or(0)
                )
                .into(),
            );
        }
        let Some((stem, condition)) = name.split_once("Asm").filter(|it| !it.1.is_empty()) else {
            return listed(&always, name).map(Cow::from);
        };
        let mask = CONDITIONS.iter().position(|&it| it == condition)? + 1;
        Some(
            match listed(
                &[("J JG", "BRC"), ("BR", "BCR"), ("B", "BC"), ("BI", "BIC")],
                stem,
            ) {
                Some(branch) => format!("{branch}Asm #{mask} 0.."),
                None if is_like("*J *B", stem) && stem.starts_with('C') => {
                    format!("{stem}Asm 0 1 #{mask} 2..")
                }
                None => format!("{stem}Asm 0.. #{mask}"),
            }
            .into(),
        )
    }

    fn form(&self, instr: &Instr, context: &Environment) -> Form {
        let (name, tables) = (context.machine.opcode(instr), context.machine.tables);
        let spelled = |text: String| Form::Spelled(text.into());
        let count = tables.desc(instr.opcode).operands.len();
        if let Some(form) = Form::listed(FORMS, name) {
            return form;
        }
        let with_mask = tables
            .opcode(&format!("{name}Asm"))
            .map(|it| tables.desc(it).operands.len());
        match (
            name.strip_suffix("Return"),
            name.strip_suffix("Call"),
            with_mask,
        ) {
            _ if name == "EXRL_Pseudo" => {
                let executed = instr.imm(0).and_then(|it| tables.numbered_opcode(it));
                Form::Executes(
                    "EXRL 1 >.out",
                    format!(
                        "{} 2 3 #1 4 5",
                        executed.map_or("", |it| tables.opcode_name(it))
                    ),
                )
            }
            (Some(stem), ..) => spelled(format!("{stem}Asm 0 1 2 $r14d #0")),
            (_, Some(stem), _) => spelled(format!("{stem}Asm 0 1 2 3 #0")),
            (.., Some(same)) if same == count => Form::renamed(&format!("{name}Asm")),
            // MIR also has the mask of the values that the condition code can have.
            (.., Some(_)) => spelled(format!(
                "{name}Asm {} {}",
                Vec::from_iter((0..count - 2).map(|it| it.to_string())).join(" "),
                count - 1
            )),
            // Without a rounding mode of its own, it has a shorter name.
            _ if name.ends_with('A') && instr.imm(1) == Some(0) && instr.imm(3) == Some(0) => {
                spelled(format!("{name} 0.. | {} 0 2", &name[..name.len() - 1]))
            }
            _ if name.ends_with('A') && instr.imm(3) == Some(0) => {
                spelled(format!("{name} 0.. | {} 0 1 2", &name[..name.len() - 1]))
            }
            _ if is_like("II* NI* OI* XI* TM*", name) && name.ends_with("64") => {
                Form::renamed(&name[..name.len() - 2])
            }
            _ => {
                let stem = ["32", "_16", "Compare", "_32"]
                    .iter()
                    .find_map(|it| name.strip_suffix(it))
                    .map(|it| it.trim_end_matches('_'));
                stem.filter(|it| tables.opcode(it).is_some())
                    .map_or(Form::Itself, Form::renamed)
            }
        }
    }

    /// In an address, register 0 means none.
    fn is_same_register(&self, [wanted, found]: [PhysReg; 2], machine: &Machine) -> bool {
        let is_first = |reg| machine.tables.reg_name(machine.lanes.whole(reg)) == "r0d";
        let is_one = machine.lanes.whole(wanted) == machine.lanes.whole(found)
            || machine.tables.encoding(wanted) == machine.tables.encoding(found);
        is_one && machine.tables.overlaps(wanted, found)
            || wanted == PhysReg::NONE && is_first(found)
    }

    fn is_padding(&self, decoded: &Instr, machine: &Machine) -> bool {
        is_like("BCRAsm BCAsm BRCAsm", machine.opcode(decoded)) && decoded.imm(0) == Some(0)
            || is_like("NOP* JNOP JGNOP", machine.opcode(decoded))
    }

    fn field<'n>(&self, at: &Fetched<'n>, operand: usize) -> AddressField<'n> {
        let is_mask = operand + 1 < at.instr.operands.len();
        AddressField {
            offset: 2,
            ..if is_mask {
                at.addend(0)
            } else {
                at.distance(at.imm(operand))
            }
        }
    }

    fn links(&self) -> &'static Links {
        &LINKS
    }

    fn thread_marks(&self) -> Option<(&'static str, &'static str)> {
        Some(("TLS_GDCALL TLS_LDCALL", "TLS_GDCALL TLS_LDCALL"))
    }
}
