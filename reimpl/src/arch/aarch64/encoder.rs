//! AArch64's machine code and relocations.

use super::AArch64;
use crate::mir::Instr;
use crate::verify::emitted::encoder::{
    AddressField, Decoder, Encoder, Entries, Environment, Fetched, Form, Links, Mode, is_like,
    link, listed,
};
use crate::verify::semantics::{Machine, Signature};

const FORMS: &[(&str, &str)] = &[
    ("TCRETURNdi", "B 0"),
    ("TCRETURNri*", "BR 0"),
    ("CATCHRET CLEANUPRET", "RET $lr"),
    ("PTEST_PP_*", "PTEST_PP 0.."),
    ("BLRNoIP", "BLR 0"),
    ("BLR_X16", "BLR $x16"),
    (
        "FMOVH0",
        "MOVID 0 #0 | MOVIv2d_ns 0 #0 | FMOVWHr 0 $wzr | FMOVWSr 0 $wzr",
    ),
    ("FMOVS0", "MOVID 0 #0 | MOVIv2d_ns 0 #0 | FMOVWSr 0 $wzr"),
    ("FMOVD0", "MOVID 0 #0 | MOVIv2d_ns 0 #0 | FMOVXDr 0 $xzr"),
    ("MOVMCSym", "MOVZXi 0 ? #16; MOVKXi 0 0 ? #0"),
    ("SpeculationBarrierISBDSBEndBB", "DSB #15; ISB #15"),
    ("SpeculationBarrierSBEndBB", "SB"),
    ("MRS_FPCR", "MRS 0 #55840"),
    ("MSR_FPCR", "MSR #55840 0"),
    ("MRS_FPSR", "MRS 0 #55841"),
    ("MSR_FPSR", "MSR #55841 0"),
    ("MSR_FPMR", "MSR #55842 0"),
    ("MOPSMemoryCopyPseudo", "CPYFP 0..; CPYFM 0..; CPYFE 0.."),
    ("MOPSMemoryMovePseudo", "CPYP 0..; CPYM 0..; CPYE 0.."),
    ("MOPSMemorySetPseudo", "SETP 0..; SETM 0..; SETE 0.."),
    (
        "MOPSMemorySetTaggingPseudo",
        "SETGP 0..; SETGM 0..; MOPSSETGE 0..",
    ),
    ("MOVbaseTLS", "MRS 0 #56962"),
    ("EMITBKEY EMITMTETAGGED CompilerBarrier SPACE", ""),
    (
        "TLSDESC_CALLSEQ",
        "ADRP $x0 0:tlsdesc; LDRXui $x1 $x0 0:tlsdesc; ADDXri $x0 $x0 0:tlsdesc #0; BLR $x1",
    ),
];

/// The instructions that are numbers of `hint`, so that older processors pass over them.
const HINTS: &[(&str, u8)] = &[
    ("NOP", 0),
    ("XPACLRI", 7),
    ("PACIA1716", 8),
    ("PACIB1716", 10),
    ("AUTIA1716", 12),
    ("AUTIB1716", 14),
    ("PACIAZ", 24),
    ("PACIASP", 25),
    ("PACIBZ", 26),
    ("PACIBSP", 27),
    ("AUTIAZ", 28),
    ("AUTIASP", 29),
    ("AUTIBZ", 30),
    ("AUTIBSP", 31),
    ("PACM", 39),
    ("CHKFEAT", 40),
];

const EXPANSIONS: &str = "AUT AUTx* AUTPAC AUTRELLOADPAC PAC LOADauthptrstatic LOADgotPAC LOADgotAUTH MOVaddrPAC BRA BLRA AUTH_TCRETURN* BR_JumpTable \
    HWASAN_CHECK* PATCHABLE_* TLSDESC_AUTH_CALLSEQ";

const LINKS: Links = Links {
    prefixes: "R_AARCH64_ IMAGE_REL_ARM64_ ARM64_RELOC_",
    markers: "TLSDESC_CALL",
    rows: &[
        link("-", "B", "- JUMP26 BRANCH26"),
        link("-", "BL", "- CALL26 BRANCH26"),
        link("-", "Bcc BCcc CB*", "- CONDBR19 BRANCH19"),
        link("-", "TB*", "- TSTBR14 BRANCH14"),
        link("-", "ADR", "- ADR_PREL_LO21 REL21"),
        link("-", "LDR*", "- LD_PREL_LO19"),
        link("tls", "LDRXl", "TLSIE_LD_GOTTPREL_PREL19"),
        link("got", "LDRXl", "GOT_LD_PREL19"),
        link(
            "- page page,nc page,nc,tagged",
            "ADRP",
            "ADR_PREL_PG_HI21 ADR_PREL_PG_HI21_NC PAGE21 PAGEBASE_REL21",
        ),
        link(
            "page,got",
            "ADRP",
            "ADR_GOT_PAGE GOT_LOAD_PAGE21 PAGEBASE_REL21",
        ),
        link(
            "page,tls",
            "ADRP",
            "TLSIE_ADR_GOTTPREL_PAGE21 TLVP_LOAD_PAGE21",
        ),
        link(
            "pageoff,nc pageoff,nc,tagged",
            "ADDXri",
            "ADD_ABS_LO12_NC PAGEOFF12",
        ),
        link(
            "pageoff,nc pageoff,nc,tagged",
            "1",
            "LDST8_ABS_LO12_NC PAGEOFF12",
        ),
        link(
            "pageoff,nc pageoff,nc,tagged",
            "2",
            "LDST16_ABS_LO12_NC PAGEOFF12",
        ),
        link(
            "pageoff,nc pageoff,nc,tagged",
            "4",
            "LDST32_ABS_LO12_NC PAGEOFF12",
        ),
        link(
            "pageoff,nc pageoff,nc,tagged",
            "8",
            "LDST64_ABS_LO12_NC PAGEOFF12",
        ),
        link(
            "pageoff,nc pageoff,nc,tagged",
            "16",
            "LDST128_ABS_LO12_NC PAGEOFF12",
        ),
        link("- pageoff,nc", "ADDXri", "PAGEOFFSET_12A").with(Mode::WithinPage),
        link("pageoff,nc pageoff,got,nc", "1 2 4 8 16", "PAGEOFFSET_12L").with(Mode::WithinPage),
        link("pageoff,got,nc", "8", "LD64_GOT_LO12_NC GOT_LOAD_PAGEOFF12"),
        link(
            "pageoff,nc,tls",
            "8",
            "TLSIE_LD64_GOTTPREL_LO12_NC TLVP_LOAD_PAGEOFF12",
        ),
        link(
            "pageoff,nc,tls pageoff,tls",
            "ADDXri",
            "TLSLE_ADD_TPREL_LO12_NC TLSLE_ADD_TPREL_LO12 SECREL_LOW12A",
        ),
        link("pageoff,nc,tls", "1 2 4 8 16", "SECREL_LOW12L"),
        link("hi12,tls", "ADDXri", "TLSLE_ADD_TPREL_HI12 SECREL_HIGH12A"),
        link(
            "module-hi12",
            "ADDXri",
            "TLSLD_ADD_DTPREL_HI12 TLSLE_ADD_TPREL_HI12",
        ),
        link(
            "module-pageoff",
            "ADDXri",
            "TLSLD_ADD_DTPREL_LO12_NC TLSLE_ADD_TPREL_LO12_NC",
        ),
        link("g0,nc", "MOV*", "MOVW_UABS_G0_NC"),
        link("g1,nc", "MOV*", "MOVW_UABS_G1_NC"),
        link("g2,nc", "MOV*", "MOVW_UABS_G2_NC"),
        link("g3", "MOV*", "MOVW_UABS_G3"),
        link("g3,prel", "MOV*", "MOVW_PREL_G3"),
        link("g0,nc,tls", "MOV*", "TLSLE_MOVW_TPREL_G0_NC"),
        link(
            "g1,tls g1,nc,tls",
            "MOV*",
            "TLSLE_MOVW_TPREL_G1 TLSLE_MOVW_TPREL_G1_NC",
        ),
        link("g2,tls", "MOV*", "TLSLE_MOVW_TPREL_G2"),
        link("tlsdesc", "ADRP", "TLSDESC_ADR_PAGE21"),
        link("tlsdesc", "8", "TLSDESC_LD64_LO12"),
        link("tlsdesc", "ADDXri", "TLSDESC_ADD_LO12"),
    ],
};

impl Encoder for AArch64 {
    fn decoder(&self, function: &Signature) -> Decoder {
        Decoder::new(function, 4, &[0x91, 0x77, 0x77, 0x91])
    }

    fn plain(&self, decoded: &Instr, machine: &Machine) -> Option<std::borrow::Cow<'static, str>> {
        let name = machine.opcode(decoded);
        let same = name.strip_suffix("_idx0").or(name.strip_suffix("_REAL"));
        let same = same.filter(|it| machine.tables.opcode(it).is_some());
        let same = same.map(|it| format!("{it} 0.."));
        Some(
            same.or_else(|| Some(format!("HINT #{}", listed(HINTS, name)?)))?
                .into(),
        )
    }

    fn form(&self, instr: &Instr, context: &Environment) -> Form {
        let name = context.machine.opcode(instr);
        let load = listed(
            &[
                ("JumpTableDest8", "LDRBBroX 1 2 3 #0 #0"),
                ("JumpTableDest16", "LDRHHroX 1 2 3 #0 #1"),
                ("JumpTableDest32", "LDRSWroX 1 2 3 #0 #1"),
            ],
            name,
        );
        match (load, self.plain(instr, context.machine)) {
            (Some(load), _) => {
                let shift = if name.ends_with("32") { 0 } else { 2 };
                Form::Spelled(
                    format!(
                        "ADR 0 >{}; {load}; ADDXrs 0 0 1 #{shift}",
                        base_label(instr)
                    )
                    .into(),
                )
            }
            (_, Some(plain)) => Form::Spelled(plain),
            _ if name == "MOVIv2d_ns" && instr.imm(1) == Some(0) => {
                Form::Spelled("MOVIv2d_ns 0 1 | MOVIv16b_ns 0 1".into())
            }
            _ if name == "ADDXri" && instr.symbol().is_some() => {
                Form::Spelled(add_of_symbol(instr, context).into())
            }
            // MIR has no name for the label of the instruction that signed.
            _ if name.ends_with("SPPCi") => Form::Spelled(format!("{name} ?").into()),
            _ if is_like(EXPANSIONS, name) => Form::Expansion,
            _ => Form::listed(FORMS, name).unwrap_or(Form::Itself),
        }
    }

    /// The scalable instructions have a field of 8 bits with a sign.
    fn is_same_immediate(&self, wanted: i64, at: &Fetched, operand: usize) -> bool {
        is_like("CPY_Z* DUP_ZI* *_ZI_*", at.name)
            && (-128..0).contains(&wanted)
            && wanted + 256 == at.imm(operand)
    }

    fn is_padding(&self, decoded: &Instr, machine: &Machine) -> bool {
        machine.opcode(decoded) == "HINT" && decoded.imm(0) == Some(0)
    }

    fn field<'n>(&self, at: &Fetched<'n>, operand: usize) -> AddressField<'n> {
        let (value, is_last) = (at.imm(operand), operand + 1 == at.instr.operands.len());
        match at.name {
            "ADR" => at.distance(value),
            name if is_last
                && is_like(
                    "B BL Bcc BCcc CB* TB* LDRWl LDRXl LDRSl LDRDl LDRQl LDRSWl",
                    name,
                ) =>
            {
                at.distance(value * 4)
            }
            // The two highest bits give the size of an access, and one more makes it a whole vector.
            name if name.ends_with("ui") => {
                let size = if at.bytes[3] & 4 != 0 && at.bytes[2] & 0x80 != 0 {
                    4
                } else {
                    at.bytes[3] >> 6
                };
                AddressField {
                    role: ["1", "2", "4", "8", "16"][usize::from(size)],
                    ..at.addend(value << size)
                }
            }
            _ => at.addend(value),
        }
    }

    fn links(&self) -> &'static Links {
        &LINKS
    }

    fn thread_marks(&self) -> Option<(&'static str, &'static str)> {
        Some(("TLSDESC_CALLSEQ", "TLSDESC_CALL"))
    }

    fn entries(&self, instr: &Instr, context: &Environment) -> Option<Entries> {
        let bytes = context
            .machine
            .opcode(instr)
            .strip_prefix("JumpTableDest")?
            .parse::<u64>()
            .ok()?
            / 8;
        Some(Entries {
            bytes,
            is_signed: bytes == 4,
            scale: if bytes == 4 { 1 } else { 4 },
            base: Some(base_label(instr)),
            bias: 0,
        })
    }

    fn calls_thrifty_helper(&self, opcode: &str) -> bool {
        is_like("TLSDESC* HWASAN* PATCHABLE_*", opcode)
    }
}

/// The entries of a table count from wherever the `adr` of this instruction points.
fn base_label(instr: &Instr) -> String {
    format!("base-{}", instr.line)
}

/// The encoder adds the shift that the upper part of an offset needs. An offset can count from the module's
/// thread-local block only in a function that looks that up.
fn add_of_symbol(add: &Instr, context: &Environment) -> &'static str {
    let has_flag = |flag| {
        add.symbol()
            .is_some_and(|it| it.target_flags.contains(flag))
    };
    let asks_for_module = |it: &Instr| {
        it.symbol()
            .is_some_and(|it| &*it.name == "_TLS_MODULE_BASE_")
    };
    let is_in_module = has_flag("tls") && context.function.instrs().any(asks_for_module);
    match (has_flag("hi12"), is_in_module) {
        (true, true) => "ADDXri 0 1 2:module-hi12 #12",
        (true, false) => "ADDXri 0 1 2 #12",
        (false, true) => "ADDXri 0 1 2:module-pageoff 3",
        (false, false) => "ADDXri 0..",
    }
}
