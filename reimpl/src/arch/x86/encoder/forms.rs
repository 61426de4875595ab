//! What x86's instructions of MIR are printed as, and the one spelling of those that have several encodings.

use std::borrow::Cow;

use crate::mir::Instr;
use crate::target::Tables;
use crate::verify::emitted::encoder::{Environment, Form, is_like, listed};

const FORMS: &[(&str, &str)] = &[
    ("TAILJMPd TAILJMPd64", "JMP_1 0"),
    ("TAILJMPd_CC TAILJMPd64_CC", "JCC_1 0 1"),
    ("TAILJMPr", "JMP32r 0"),
    ("TAILJMPr64 TAILJMPr64_REX JMP64r_REX", "JMP64r 0"),
    ("TAILJMPm", "JMP32m 0.."),
    ("TAILJMPm64 TAILJMPm64_REX JMP64m_REX", "JMP64m 0.."),
    ("RET32 RET64", "RET64 | RET32"),
    ("RETI32 RETI64", "RETI64 0 | RETI32 0"),
    (
        "EH_RETURN EH_RETURN64 CLEANUPRET CATCHRET MORESTACK_RET",
        "RET64 | RET32",
    ),
    ("MORESTACK_RET_RESTORE_R10", "RET64; MOV64rr $r10 $rax"),
    ("MOVPC32r", "CALLpcrel32 @pic; @pic POP32r 0"),
    ("MULX32Hrr", "MULX32rr 0 0.."),
    ("MULX32Hrm", "MULX32rm 0 0.."),
    ("MULX64Hrr", "MULX64rr 0 0.."),
    ("MULX64Hrm", "MULX64rm 0 0.."),
    ("UBSAN_UD1", "UD1Lm $eax $eax #1 _ 0 _"),
    (
        "TLS_addr64 TLS_addrX32",
        "LEA64r $rdi $rip #1 _ 3:tlsgd _; CALL64pcrel32 &__tls_get_addr | LEA64r $rdi $rip #1 _ 3:tlsgd _; CALL64m $rip #1 _ &__tls_get_addr:gotpcrel _",
    ),
    (
        "TLS_base_addr64 TLS_base_addrX32",
        "LEA64r $rdi $rip #1 _ 3:tlsld _; CALL64pcrel32 &__tls_get_addr | LEA64r $rdi $rip #1 _ 3:tlsld _; CALL64m $rip #1 _ &__tls_get_addr:gotpcrel _",
    ),
    (
        "TLS_addr32",
        "LEA32r $eax _ #1 $ebx 3:tlsgd _; CALLpcrel32 &___tls_get_addr | LEA32r $eax $ebx #1 _ 3:tlsgd _; CALL32m $ebx #1 _ &___tls_get_addr:got _",
    ),
    (
        "TLS_base_addr32",
        "LEA32r $eax $ebx #1 _ 3:tlsldm _; CALLpcrel32 &___tls_get_addr | LEA32r $eax $ebx #1 _ 3:tlsldm _; CALL32m $ebx #1 _ &___tls_get_addr:got _",
    ),
    (
        "TLS_desc64",
        "LEA64r $rax $rip #1 _ 3:tlsdesc _; CALL64m $rax #1 _ #0 _",
    ),
    (
        "TLS_desc32",
        "LEA32r $eax $ebx #1 _ 3:tlsdesc _; CALL32m $eax #1 _ #0 _ | LEA32r $eax $rip #1 _ 3:tlsdesc _; CALL64m $eax #1 _ #0 _",
    ),
    ("Int_MemBarrier EH_SjLj_Setup XABORT_DEF CS_PREFIX", ""),
    ("LCMPXCHG8B", "+lock CMPXCHG8B 0.."),
    ("LCMPXCHG16B", "+lock CMPXCHG16B 0.."),
    ("OR32mi8Locked", "+lock OR32mi 0.."),
];

const EXPANSIONS: &str = "ASAN_CHECK_MEMACCESS PATCHABLE_*";

pub fn form(instr: &Instr, context: &Environment) -> Form {
    let (name, tables) = (context.machine.opcode(instr), context.machine.tables);
    let prefixed = |prefix: &str, opcode: &str| {
        let plain = long_form(opcode, tables).unwrap_or_else(|| format!("{opcode} 0..").into());
        Form::Spelled(format!("+{prefix} {plain}").into())
    };
    if tables.desc(instr.opcode).is_pseudo() && is_like(EXPANSIONS, name) {
        return Form::Expansion;
    }
    let width = if name.ends_with("_64") { 'r' } else { 'e' };
    match name.split_once('_').unwrap_or((name, "")) {
        ("LOCK", "PREFIX") => Form::Itself,
        ("LOCK", rest)
            if rest.starts_with("BT") && rest.ends_with('m') && !rest.ends_with("rm") =>
        {
            prefixed("lock", &format!("{}i8", rest.replace("_RM", "")))
        }
        ("LOCK", rest) if rest.starts_with("BT") => {
            prefixed("lock", &rest.replace("_RM", "").replace("rm", "mr"))
        }
        ("LOCK", rest) => prefixed("lock", rest),
        ("REP", rest) if rest.starts_with("MOVS") => {
            Form::Spelled(format!("+rep {} ${width}di ${width}si _", string_opcode(rest)).into())
        }
        ("REP", rest) if rest.starts_with("STOS") => {
            Form::Spelled(format!("+rep {} ${width}di", string_opcode(rest)).into())
        }
        (opcode, "NT") => prefixed("notrack", opcode),
        (opcode, "") if is_like("LCMPXCHG8 LCMPXCHG16 LCMPXCHG32 LCMPXCHG64 LXADD*", opcode) => {
            prefixed("lock", &format!("{}rm", &opcode[1..]))
        }
        // A `rep` makes this a TZCNT where the processor has one, and changes only the flags and the result for 0.
        (opcode, "")
            if opcode.starts_with("BSF")
                && instr.defs().any(|it| it.flags.implicit && it.flags.dead) =>
        {
            let first = if instr
                .operands
                .get(1)
                .and_then(|it| it.as_reg())
                .is_some_and(|it| it.tied_def.is_some())
            {
                2
            } else {
                1
            };
            Form::Spelled(format!("TZCNT{} 0 {first}.. | {opcode} 0..", &opcode[3..]).into())
        }
        // Two of the predicates have opcodes of their own.
        _ if is_like("VPCMPB* VPCMPW* VPCMPD* VPCMPQ*", name) => {
            let count = tables.desc(instr.opcode).operands.len();
            let test = match instr.imm(count - 1) {
                Some(0) => "VPCMPEQ",
                Some(6) => "VPCMPGT",
                _ => return Form::Itself,
            };
            let (short, operands) = (
                name.replacen("VPCMP", test, 1).replacen('i', "", 1),
                Vec::from_iter((0..count - 1).map(|it| it.to_string())),
            );
            Form::Spelled(format!("{short} {} | {name} 0..", operands.join(" ")).into())
        }
        // The hardware keeps the upper elements, which MIR does not count as an input here.
        _ if tables.opcode(&format!("{name}_Int")).is_some_and(|it| {
            tables.desc(it).operands.len() == tables.desc(instr.opcode).operands.len() + 1
        }) =>
        {
            Form::Spelled(format!("{name}_Int 0 0..").into())
        }
        _ => (listed(FORMS, name)
            .map(Cow::from)
            .or_else(|| long_form(name, tables)))
        .map_or(Form::Itself, Form::Spelled),
    }
}

fn string_opcode(name: &str) -> String {
    name.split('_').next().unwrap_or_default().replace('D', "L")
}

/// The form with the widest fields and the usual direction, for an opcode that is short for it.
pub fn long_form(name: &str, tables: &Tables) -> Option<Cow<'static, str>> {
    let known = |opcode: String, operands: &str| {
        tables
            .opcode(&opcode)
            .map(|_| format!("{opcode} {operands}").into())
    };
    let same = [
        ("JCC_4", "JCC_1 0.."),
        ("JMP_4", "JMP_1 0"),
        ("PUSH64i8", "PUSH64i32 0"),
        ("PUSH32i8", "PUSH32i 0 | PUSHi32 0"),
    ];
    if let Some(template) = listed(&same, name) {
        return template
            .split(" | ")
            .find(|it| {
                it.split(' ')
                    .next()
                    .is_some_and(|it| tables.opcode(it).is_some())
            })
            .map(Cow::from);
    }
    if let Some(stem) = name
        .strip_suffix("_REV")
        .or(name.strip_suffix("r_alt").map(|_| &name[..name.len() - 4]))
    {
        return known(stem.to_owned(), "0..");
    }
    let (operation, rest) = name.split_at(name.find(|it: char| it.is_ascii_digit())?);
    let (bits, operands) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
    let (operands, suffix) = operands.split_at(operands.find('_').unwrap_or(operands.len()));
    let accumulator = listed(
        &[("8", "$al"), ("16", "$ax"), ("32", "$eax"), ("64", "$rax")],
        bits,
    )?;
    let (wide, is_arithmetic) = (
        if bits == "64" { "32" } else { "" },
        is_like(
            "ADD ADC SUB SBB AND OR XOR CMP TEST IMUL IMULZU CCMP CTEST",
            operation,
        ),
    );
    match operands {
        "ri8" | "mi8" | "rri8" | "rmi8" if is_arithmetic => known(
            format!(
                "{operation}{bits}{}{wide}{suffix}",
                &operands[..operands.len() - 1]
            ),
            "0..",
        ),
        "i8" | "i16" | "i32" if is_like("CMP TEST", operation) => known(
            format!("{operation}{bits}ri{wide}"),
            &format!("{accumulator} 0"),
        ),
        "i8" | "i16" | "i32" if is_arithmetic => known(
            format!("{operation}{bits}ri{wide}"),
            &format!("{accumulator} {accumulator} 0"),
        ),
        "r1" | "m1" if is_like("SHL SHR SAR ROL ROR RCL RCR", operation) => known(
            format!("{operation}{bits}{}i{suffix}", &operands[..1]),
            "0.. #1",
        ),
        "ao32" | "ao64" if operation == "MOV" => {
            known(format!("MOV{bits}rm"), &format!("{accumulator} _ #1 _ 0 1"))
        }
        "o32a" | "o64a" if operation == "MOV" => {
            known(format!("MOV{bits}mr"), &format!("_ #1 _ 0 1 {accumulator}"))
        }
        _ => None,
    }
}
