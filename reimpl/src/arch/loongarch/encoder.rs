//! LoongArch's machine code and relocations.

use super::LoongArch;
use crate::mir::Instr;
use crate::verify::emitted::encoder::{
    AddressField, Decoder, Encoder, Environment, Fetched, Form, Links, is_like, link, listed,
};
use crate::verify::semantics::{Machine, Signature};

const FORMS: &[(&str, &str)] = &[
    ("PseudoBR PseudoB_TAIL", "B 0"),
    ("PseudoBRIND PseudoJIRL_TAIL", "JIRL $r0 0 1"),
    ("PseudoJIRL_CALL", "JIRL $r1 0 1"),
    ("PseudoCALLIndirect", "JIRL $r1 0 #0"),
    ("PseudoTAILIndirect", "JIRL $r0 0 #0"),
    ("PseudoRET", "JIRL $r0 $r1 #0"),
    ("PseudoDESC_CALL", "JIRL 0 1 2"),
    ("PseudoUNIMP", "AMSWAP_W $r0 $r1 $r0 | UD #0"),
    (
        "PseudoAtomicStoreW",
        "AMSWAP__DB_W $r0 1 2 | AMSWAP_DB_W $r0 1 2",
    ),
    (
        "PseudoAtomicStoreD",
        "AMSWAP__DB_D $r0 1 2 | AMSWAP_DB_D $r0 1 2",
    ),
    ("PseudoAddTPRel_W", "ADD_W 0 1 2"),
    ("PseudoAddTPRel_D", "ADD_D 0 1 2"),
];

const LINKS: Links = Links {
    prefixes: "R_LARCH_",
    markers: "RELAX ALIGN TLS_LE_ADD_R #122 MARK_LA",
    rows: &[
        link("- call call-plt", "B BL", "- B26"),
        link("-", "BEQZ BNEZ BCEQZ BCNEZ", "- B21"),
        link("-", "BEQ BNE BLT* BGE*", "- B16"),
        link("call36 <unknown*", "PCADDU18I", "CALL36"),
        link("pcrel-hi", "PCALAU12I", "PCALA_HI20"),
        link("pcrel-lo", "*", "PCALA_LO12"),
        link("pcrel64-lo", "LU32I_D", "PCALA64_LO20"),
        link("pcrel64-hi", "LU52I_D", "PCALA64_HI12"),
        link("got-pc-hi", "PCALAU12I", "GOT_PC_HI20"),
        link("got-pc-lo", "*", "GOT_PC_LO12"),
        link("got-pc64-lo", "LU32I_D", "GOT64_PC_LO20"),
        link("got-pc64-hi", "LU52I_D", "GOT64_PC_HI12"),
        link("le-hi", "LU12I_W", "TLS_LE_HI20"),
        link("le-lo", "ORI", "TLS_LE_LO12"),
        link("le-hi-r", "LU12I_W", "#121"),
        link("le-lo-r", "*", "#123"),
        link("le64-lo", "LU32I_D", "TLS_LE64_LO20"),
        link("le64-hi", "LU52I_D", "TLS_LE64_HI12"),
        link("ie-pc-hi", "PCALAU12I", "TLS_IE_PC_HI20"),
        link("ie-pc-lo", "*", "TLS_IE_PC_LO12"),
        link("ie-pc64-lo", "LU32I_D", "TLS_IE64_PC_LO20"),
        link("ie-pc64-hi", "LU52I_D", "TLS_IE64_PC_HI12"),
        link("ld-pc-hi", "PCALAU12I", "TLS_LD_PC_HI20"),
        link("gd-pc-hi", "PCALAU12I", "TLS_GD_PC_HI20"),
        link("desc-pc-hi", "PCALAU12I", "#111"),
        link("desc-pc-lo", "*", "#112"),
        link("desc64-pc-lo", "LU32I_D", "#113"),
        link("desc64-pc-hi", "LU52I_D", "#114"),
        link("desc-ld", "LD_*", "#119"),
        link("desc-call", "JIRL", "#120"),
        link("call30", "PCADDU12I", "#127"),
        link("pcadd-hi", "PCADDU12I", "#128"),
        link("pcadd-lo", "*", "#129"),
        link("got-pcadd-hi", "PCADDU12I", "#130"),
        link("got-pcadd-lo", "*", "#131"),
    ],
};

impl Encoder for LoongArch {
    fn decoder(&self, function: &Signature) -> Decoder {
        Decoder::new(function, 4, &[0x14, 0x77, 0x77, 0x14])
    }

    fn form(&self, instr: &Instr, context: &Environment) -> Form {
        let name = context.machine.opcode(instr);
        // The size of the elements is a part of the immediate.
        let repeats = name
            .strip_prefix("Pseudo")
            .and_then(|it| it.split_once("REPLI_"));
        match repeats.and_then(|(bank, size)| {
            Some((
                bank,
                listed(&[("B", 0), ("H", 1), ("W", 2), ("D", 3)], size)?,
                instr.imm(1)?,
            ))
        }) {
            Some((bank, size, value)) => {
                Form::Spelled(format!("{bank}LDI 0 #{}", size << 10 | value & 0x3ff).into())
            }
            None => Form::listed(FORMS, name).unwrap_or(Form::Itself),
        }
    }

    fn is_padding(&self, decoded: &Instr, machine: &Machine) -> bool {
        machine.opcode(decoded) == "ANDI" && decoded.reg(0).is_some_and(|it| machine.is_zero(it))
    }

    fn field<'n>(&self, at: &Fetched<'n>, operand: usize) -> AddressField<'n> {
        match at.name {
            name if is_like("B BL BEQ* BNE* BLT* BGE* BC*", name) => at.distance(at.imm(operand)),
            _ => at.addend(at.imm(operand)),
        }
    }

    fn links(&self) -> &'static Links {
        &LINKS
    }

    fn thread_marks(&self) -> Option<(&'static str, &'static str)> {
        Some(("PseudoAddTPRel_*", "TLS_LE_ADD_R #122"))
    }

    fn calls_thrifty_helper(&self, opcode: &str) -> bool {
        opcode == "PseudoDESC_CALL"
    }
}
