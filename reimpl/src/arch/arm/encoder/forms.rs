//! What ARM's and Thumb's instructions of MIR are printed as.

use crate::mir::{Instr, Operand};
use crate::verify::emitted::encoder::{Entries, Environment, Form, is_like, listed};

/// A predicate is two operands, and `#14 _` is "always". One more says whether the flags are set.
const FORMS: &[(&str, &str)] = &[
    ("B TAILJMPd", "Bcc 0 #14 _"),
    ("BL", "BL 0 | BL_pred 0 #14 _"),
    ("BLX_noip", "BLX 0"),
    ("BLX_pred BLX_pred_noip", "BLX_pred 0.."),
    ("TAILJMPr", "BX 0"),
    ("TAILJMPr4 MOVPCRX BR_JTr", "MOVr $pc 0 #14 _ _"),
    ("MOVPCLR", "MOVPCLR 0.. | MOVr $pc $lr 0 1 _"),
    ("MOVr_TC", "MOVr 0.."),
    ("LDMIA_RET", "LDMIA_UPD 0.."),
    ("t2LDMIA_RET", "t2LDMIA_UPD 0.."),
    ("tPOP_RET", "tPOP 0.."),
    ("tLDMIA_UPD", "tLDMIA 1.."),
    ("tBX_RET", "tBX $lr 0 1"),
    ("t2BXAUT_RET", "t2BXAUT 0 1 $r12 $lr $sp"),
    ("tBX_RET_vararg", "tBX 0.."),
    ("tTAILJMPr", "tBX 0 #14 _"),
    ("tTAILJMPd tTAILJMPdND", "t2B 0 1 2 | tB 0 1 2"),
    ("tB", "tB 0.. | t2B 0.."),
    ("tBcc", "tBcc 0.. | t2Bcc 0.."),
    ("tBfar", "tBL 1 2 0"),
    ("tBLXr_noip", "tBLXr 0.."),
    ("tBRIND", "tMOVr $pc 0.."),
    ("tBR_JTr t2BR_JT", "tMOVr $pc 0 #14 _"),
    ("BR_JTadd", "ADDrr $pc 0 1 #14 _ _"),
    ("BR_JTm_i12", "LDRi12 $pc 0 1 #14 _"),
    ("BR_JTm_rs", "LDRrs $pc 0 1 2 #14 _"),
    ("BX_CALL", "MOVr $lr $pc #14 _ _; BX 0"),
    ("BMOVPCRX_CALL", "MOVr $lr $pc #14 _ _; MOVr $pc 0 #14 _ _"),
    ("BMOVPCB_CALL", "MOVr $lr $pc #14 _ _; Bcc 0 #14 _"),
    ("LEApcrel LEApcrelJT", "ADR 0.."),
    ("tLEApcrel tLEApcrelJT", "tADR 0.. | t2ADR 0.."),
    ("t2LEApcrel t2LEApcrelJT", "t2ADR 0.."),
    ("tLDRpci", "tLDRpci 0.. | t2LDRpci 0.."),
    ("LDRcp", "LDRi12 0 $pc 1 3 4"),
    ("MULv5", "MUL 0.."),
    ("MLAv5", "MLA 0.."),
    ("SMULLv5", "SMULL 0.."),
    ("UMULLv5", "UMULL 0.."),
    ("SMLALv5", "SMLAL 0.."),
    ("UMLALv5", "UMLAL 0.."),
    ("SpeculationBarrierISBDSBEndBB", "DSB #15; ISB #15"),
    (
        "t2SpeculationBarrierISBDSBEndBB",
        "t2DSB #15 #14 _; t2ISB #15 #14 _",
    ),
    ("SpeculationBarrierSBEndBB", "SB"),
    ("t2SpeculationBarrierSBEndBB", "t2SB"),
    ("CompilerBarrier PseudoARMInitUndef*", ""),
];

const EXPANSIONS: &str = "*Int_eh_sjlj_* *Int_WIN_eh_sjlj_* tBX_CALL";

pub fn form(instr: &Instr, context: &Environment) -> Form {
    let name = context.machine.opcode(instr);
    let spelled = |text: String| Form::Spelled(text.into());
    let (has_label, number) = (
        |place| !matches!(instr.operands.get(place), Some(Operand::Reg(_))),
        |place| instr.imm(place).unwrap_or(0),
    );
    let data = |label, entry| Form::Data {
        alignment: 1,
        label,
        bytes: number(2).unsigned_abs(),
        entry,
    };
    match name {
        "CONSTPOOL_ENTRY" => data(format!("%const.{}", number(0)), identity(instr, "%const.")),
        "JUMPTABLE_INSTS" => {
            let branches = Vec::from_iter(
                targets(instr, context)
                    .iter()
                    .map(|it| format!("t2B %bb.{it} #14 _")),
            );
            spelled(format!(
                "@branches-{} {}",
                table(instr),
                branches.join("; ")
            ))
        }
        "JUMPTABLE_ADDRS" | "JUMPTABLE_TBB" | "JUMPTABLE_TBH" => {
            let bytes = targets(instr, context).len() as u64
                * listed(&[("*TBB", 1), ("*TBH", 2)], name).unwrap_or(4);
            Form::Data {
                alignment: if name.ends_with("ADDRS") || !context.signature.has_feature("thumb2") {
                    4
                } else {
                    1
                },
                label: format!("%jump-table.{}", table(instr)),
                bytes,
                entry: None,
            }
        }
        "SPACE" => Form::Data {
            alignment: 1,
            label: String::new(),
            bytes: number(1).unsigned_abs(),
            entry: None,
        },
        "t2TBB_JT" | "t2TBH_JT" => {
            spelled(format!("@jump-{} {} 0 1 #14 _", table(instr), &name[..5]))
        }
        "tTBB_JT" | "tTBH_JT" => {
            let (scale, load) = if name == "tTBB_JT" {
                (String::new(), "tLDRB")
            } else {
                ("tLSLri 1 $cpsr 1 #1 #14 _;".to_owned(), "tLDRH")
            };
            let offset = if name == "tTBB_JT" { 4 } else { 2 };
            let end = format!(
                "tLSLri 1 $cpsr 1 #1 #14 _; @jump-{} tADDhirr $pc $pc 1 #14 _",
                table(instr)
            );
            spelled(format!(
                "{scale} tADDhirr 1 1 0 #14 _; {load}i 1 1 #{offset} #14 _; {end} | {scale} {load}r 1 0 1 #14 _; {end}"
            ))
        }
        "tUDF" if number(0) == 254 => spelled("tTRAP | tUDF 0".to_owned()),
        "tPICADD" => spelled(format!("@LPC{} tADDhirr 0 0 $pc #14 _", number(2))),
        "PICADD" => spelled(format!("@LPC{} ADDrr 0 $pc 1 3 4 _", number(2))),
        _ if name.ends_with("16_ga_pcrel") => {
            let (kept, place, half) = if name.contains("MOVT") {
                ("0 1", 2, "hi16")
            } else {
                ("0", 1, "lo16")
            };
            let (opcode, ahead) = (
                name.trim_end_matches("_ga_pcrel"),
                2 * context.decoder.granule,
            );
            spelled(format!(
                "{opcode} {kept} {place}:{half}-from/LPC{}/{ahead} #14 _",
                number(place + 1)
            ))
        }
        _ if name.starts_with("PIC") => {
            let opcode = listed(
                &[
                    ("PICLDR", "LDRrs"),
                    ("PICLDRB", "LDRBrs"),
                    ("PICSTR", "STRrs"),
                    ("PICSTRB", "STRBrs"),
                ],
                name,
            );
            // A word or a byte has its offset shifted left by 0.
            let mode = if opcode.is_some() { 2 << 13 } else { 0 };
            spelled(format!(
                "@LPC{} {} 0 $pc 1 #{mode} 3 4",
                number(2),
                opcode.unwrap_or(&name[3..])
            ))
        }
        "LDRH" | "LDRSH" | "LDRSB" if has_label(1) => spelled(format!("{name} 0 $pc _ 1 4 5")),
        "VLDRD" | "VLDRS" | "VLDRH" | "LDRi12" | "LDRBi12" if has_label(1) => {
            spelled(format!("{name} 0 $pc 1 3 4"))
        }
        "BL_pred" | "BLX_pred" | "BLX_pred_noip" if instr.imm(1) == Some(14) => {
            spelled(format!("{} 0", name.split('_').next().unwrap_or_default()))
        }
        _ if is_like(EXPANSIONS, name) => Form::Expansion,
        _ => Form::listed(FORMS, name).unwrap_or(Form::Itself),
    }
}

/// The number in the operand that starts with `prefix`.
fn identity(instr: &Instr, prefix: &str) -> Option<u32> {
    instr.operands.iter().find_map(|operand| match operand {
        Operand::Other(text) => text.strip_prefix(prefix)?.parse().ok(),
        _ => None,
    })
}

fn table(instr: &Instr) -> u32 {
    identity(instr, "%jump-table.").unwrap_or(u32::MAX)
}

fn targets<'c>(instr: &Instr, context: &Environment<'c>) -> &'c [u32] {
    let mut tables = context.function.jump_tables.iter();
    tables
        .find(|it| it.0 == table(instr))
        .map_or(&[], |it| &it.1)
}

pub fn entries(instr: &Instr, context: &Environment) -> Option<Entries> {
    let halfwords = |bytes| Entries {
        bytes,
        is_signed: false,
        scale: 2,
        base: Some(format!("jump-{}", table(instr))),
        bias: 4,
    };
    match context.machine.opcode(instr) {
        "JUMPTABLE_TBB" => Some(halfwords(1)),
        "JUMPTABLE_TBH" => Some(halfwords(2)),
        "JUMPTABLE_ADDRS" => {
            let model = context.machine.target.options.get("relocation-model");
            let is_relative = model.is_some_and(|it| it == "pic" || it.starts_with("ropi"));
            // An address of Thumb code has its lowest bit set.
            let bias = -i64::from(!is_relative && context.decoder.granule == 2);
            Some(Entries {
                bytes: 4,
                is_signed: true,
                scale: 1,
                base: is_relative.then(|| format!("%jump-table.{}", table(instr))),
                bias,
            })
        }
        _ => None,
    }
}
