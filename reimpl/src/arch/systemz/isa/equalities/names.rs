//! SystemZ's opcodes that are one operation under several names.

use crate::verify::semantics::{Lifter, first_of_group, is_one_of};

/// Each line is one operation, at the width of its operands.
const GROUPS: &[&str] = &[
    "LR LGR LER LER16 LDR LDR16 LDR32 LXR VLR VLR32 VLR64 LDGR LGDR LEFR LFER CPYA SAR EAR",
    "LHI LHIMux LGHI LGFI IILF IIHF IIFMux",
    "L LMux LFH LG LE LE16 LD LDE32 VL VLAlign VL16 VL32 VL64",
    "ST STMux STFH STG STE STE16 STD VST VSTAlign VST16 VST32 VST64",
    "STC STCMux STCH",
    "STH STHMux STHH",
    "L128 LX",
    "ST128 STX",
    "LB LBMux LBH",
    "LH LHMux LHH",
    "LLC LLCMux LLCH",
    "LLH LLHMux LLHH",
    "LLCR LLCRMux",
    "LLHR LLHRMux",
    "AHI AHIK AHIMux AHIMuxK AFI AFIMux AIH",
    "AGHI AGHIK AGFI",
    "C CMux CHF",
    "CL CLMux CLHF",
    "CHI CHIMux CFI CFIMux CIH CGHI CGFI",
    "CLFI CLFIMux CLIH CLGFI",
    "TMLL TMHL TMLMux",
    "TMLH TMHH TMHMux",
    "IILL IIHL IILMux",
    "IILH IIHH IIHMux",
    "NILL NIHL NILMux",
    "NILH NIHH NIHMux",
    "NILF NIHF NIFMux",
    "OILL OIHL OILMux",
    "OILH OIHH OIHMux",
    "OILF OIHF OIFMux",
    "XILF XIHF XIFMux",
    "LOCR LOCRMux LOCFHR LOCGR SELR SELRMux SELFHR SELGR LOCHI LOCHIMux LOCHHI LOCGHI",
    "LOC LOCMux LOCFH LOCG",
    "STOC STOCMux STOCFH",
    "AEBR WFASB",
    "ADBR WFADB",
    "SEBR WFSSB",
    "SDBR WFSDB",
    "MEEBR WFMSB",
    "MDBR WFMDB",
    "DEBR WFDSB",
    "DDBR WFDDB",
    "MAEBR WFMASB",
    "MADBR WFMADB",
    "MSEBR WFMSSB",
    "MSDBR WFMSDB",
    "CEBR WFCSB",
    "CDBR WFCDB",
    "KEBR WFKSB",
    "KDBR WFKDB",
    "SQEBR WFSQSB",
    "SQDBR WFSQDB",
    "LDEBR WLDEB",
];

/// These have a form with a long displacement, whose name adds a `Y`.
const SHORT: &str = "L ST LE STE LD STD LA LH STC STH IC IC32 A AH AL S SH SL N O X C CH CL MS MH MVI CLI TM NI OI XI CS";
/// These have a form with a result register of its own, whose name adds a `K`.
const TWO_ADDRESS: &str = "AR AGR ALR ALGR SR SGR SLR SLGR NR NGR OR OGR XR XGR SLL SRL SRA";

pub fn canonical(opcode: &str) -> &str {
    let name = opcode.trim_end_matches("_MemFoldPseudo");
    let name = name
        .strip_suffix('Y')
        .filter(|stem| is_one_of(SHORT, stem))
        .unwrap_or(name);
    let name = name
        .strip_suffix('K')
        .filter(|stem| is_one_of(TWO_ADDRESS, stem))
        .unwrap_or(name);
    first_of_group(GROUPS, name)
}

/// The opcode that takes a register in place of the memory operand, and how many bits it loads.
pub fn register_form(m: &Lifter, name: &str) -> Option<(String, u32)> {
    let form = match name {
        "MSC" => "MSRKC".to_owned(),
        "MSGC" => "MSGRKC".to_owned(),
        _ => format!("{name}R"),
    };
    let opcode = m.tables.opcode(&form)?;
    let desc = m.tables.desc(opcode);
    let bits = match super::bits::extension(&form) {
        Some((bits, _)) => bits,
        None => m.width_in(opcode, desc.operands.len().checked_sub(1)?)?,
    };
    (!desc.may_load() && !desc.is_branch() && !desc.is_call()).then_some((form, bits))
}
