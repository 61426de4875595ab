//! RISC-V's vector instructions. A pseudo-instruction is named `PseudoV`, its operation, its operands
//! and its group size. Its first input supplies the elements that it leaves as they are.

use super::vsetvli::{self, Request};
use crate::verify::semantics::{Lifter, Operation, Term, after_one_of, is_one_of};

/// A register is followed at the shortest length, and the addresses in a frame at a longer one.
pub const BITS: u32 = 128;

/// Operations that overwrite a factor, each with the one that overwrites the addend.
const FUSED: [(&str, &str); 6] = [
    ("MADD", "MACC"),
    ("NMSUB", "NMSAC"),
    ("FMADD", "FMACC"),
    ("FMSUB", "FMSAC"),
    ("FNMADD", "FNMACC"),
    ("FNMSUB", "FNMSAC"),
];

pub fn lift(m: &Lifter) -> Option<()> {
    if moves_whole_registers(m.name) {
        m.transfer_members(0, m.get(1), m.vector_bytes().try_into().ok()?);
        return Some(());
    }
    if is_one_of("VMV1R_V VMV2R_V VMV4R_V VMV8R_V", m.name) {
        m.copy(0, 1);
        return Some(());
    }
    (first_element(m).or_else(|| constant_mask(m))).or_else(|| elementwise(m))
}

/// The pseudo-instructions become an operation on one register twice, which names no type.
fn constant_mask(m: &Lifter) -> Option<()> {
    let is_pseudo = after_one_of("PseudoVMSET_M PseudoVMCLR_M", m.name).is_some();
    let length = match m.name {
        _ if is_pseudo => Request::of(m)?.length(m),
        "VMXNOR_MM" | "VMXOR_MM" if m.same(1, 2) => m.resize(m.named("vl"), m.word()),
        _ => return None,
    };
    let is_set = m.name.contains("SET") || m.name.contains("XNOR");
    m.set(
        0,
        m.apply(
            if is_set {
                "a full mask"
            } else {
                "an empty mask"
            },
            &[length],
            m.width(0),
        ),
    );
    Some(())
}

/// A spilled vector is not reloaded for these.
fn first_element(m: &Lifter) -> Option<()> {
    let (operation, form) = parse(m.name)?;
    let is_integer = operation == "MV" && form.starts_with("X_S");
    let is_float = operation == "FMV" && form.starts_with('F') && form.contains("_S");
    let width = m.imm(2).filter(|_| is_integer || is_float)?.clamp(3, 6);
    let element = m.low(1, 1 << width);
    let value = match is_integer {
        true => m.sign_extend(element, m.width(0)),
        false => element,
    };
    m.set(0, vsetvli::at_width(m, width, value));
    Some(())
}

fn elementwise(m: &Lifter) -> Option<()> {
    let request = Request::of(m)?;
    if request.copies() {
        m.set(0, request.copy_of(m, m.get(2)));
        return Some(());
    }
    let mut inputs = m.inputs(0..request.length_operand);
    // The type need not keep what is flagged as undefined, so that is lost whether or not the flag is true.
    if request.passthrough.is_some() && request.keeps_nothing {
        *inputs.first_mut()? = m.undefined(m.width(0));
    }
    inputs.extend([request.length(m), request.type_in_force(m)]);
    // A policy says only what becomes of the elements that are kept.
    let is_free = request.frees_tail() && !request.is_masked();
    let end = match request.keeps_nothing || is_free {
        true => request.length_operand + 2,
        false => m.explicit_count(),
    };
    inputs.extend(m.inputs(request.length_operand + 1..end));
    let respelled = is_free.then(|| in_any_register(m, &inputs)).flatten();
    let mut operation = respelled.unwrap_or_else(|| m.as_opcode(m.name, &inputs));
    // The hardware reads no vector that is listed as an implicit operand.
    let (implicit, settings) = (m.implicit_inputs(), ["vl", "vtype"].map(|it| m.named(it)));
    let is_read = |it: &Term| m.bits(*it) < BITS && !settings.contains(it);
    (operation.inputs).truncate(operation.inputs.len() - implicit.len());
    (operation.inputs).extend(implicit.into_iter().filter(is_read));
    m.perform(operation.clone());
    if let Some(extent) = request.extent(m) {
        let result = match m.first_loaded() {
            Some(loaded) => m.apply(m.name, &[loaded], m.width(0)),
            None => m.result(&operation, 0, m.width(0)),
        };
        m.set(0, m.active("the result's elements", result, extent));
    }
    // A load that may stop early says how far it came, in `$vl` and in any second result.
    if request.may_stop_early() {
        let count = m.apply("elements loaded", &[m.first_loaded()?], m.word());
        let length = request.granted(m, count);
        m.set_named("vl", length);
        if m.desc().def_count == 2 {
            m.set(1, length);
        }
    }
    Some(())
}

/// One spelling for the opcodes that differ only in the input that they overwrite.
fn in_any_register<'m>(m: &Lifter<'m>, inputs: &[Term]) -> Option<Operation<'m>> {
    if let Some(untied) = m.name.strip_suffix("_TIED") {
        return Some(m.as_opcode(untied, &[&[m.undefined(m.width(0))], inputs].concat()));
    }
    let (operation, form) = parse(m.name)?;
    let mut fused = FUSED.iter();
    let (_, accumulating) = fused.find(|pair| operation == pair.0 || operation == pair.1)?;
    let mut inputs = inputs.to_vec();
    if operation != *accumulating {
        inputs.swap(0, 2);
    }
    let commuting = if form.starts_with("VV") { 0b110 } else { 0 };
    let name = format!("PseudoV{accumulating}_{form}");
    Some(m.as_opcode(&name, &inputs).commuting(commuting))
}

pub fn commuting(opcode: &str) -> u8 {
    let with_passthrough = "ADD AND OR XOR MIN MINU MAX MAXU MUL MULH MULHU WADD WADDU WMUL WMULU \
                            WMACC WMACCU SADD SADDU AADD AADDU SMUL";
    match parse(opcode) {
        Some((operation, form)) if form.starts_with("VV_") => match operation {
            "MSEQ" | "MSNE" if form.contains("MASK") => 0b110,
            "MSEQ" | "MSNE" => 0b11,
            _ if is_one_of(with_passthrough, operation) => 0b110,
            _ => 0,
        },
        Some(("MAND" | "MNAND" | "MOR" | "MNOR" | "MXOR" | "MXNOR", _)) => 0b11,
        _ => 0,
    }
}

fn parse(opcode: &str) -> Option<(&str, &str)> {
    opcode.strip_prefix("PseudoV")?.split_once('_')
}

/// These load or store one register after another, whatever the length is set to.
fn moves_whole_registers(opcode: &str) -> bool {
    after_one_of(
        "VS1R_ VS2R_ VS4R_ VS8R_ VL1RE VL2RE VL4RE VL8RE PseudoVSPILL PseudoVRELOAD",
        opcode,
    )
    .is_some()
}
