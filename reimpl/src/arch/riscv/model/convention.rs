//! RISC-V's conventions.

use crate::arch::riscv::quirks::Quirks;
use crate::mir::ir::CallConv;
use crate::model::hooks::Context;
use crate::model::hooks::convention::{outermost, preserved};
use crate::model::hooks::frame_registers::reserved_by_user;
use crate::reg::PhysReg;

/// Single vector registers, then ever larger groups of them.
pub const VECTOR_CLASSES: [&str; 4] = ["vr", "vrm2", "vrm4", "vrm8"];

pub(super) fn registers(context: &Context, name: &str) -> Vec<PhysReg> {
    let mut regs = outermost(context, name, &["gpr", "fpr32", "fpr64"]);
    for class in VECTOR_CLASSES {
        regs.extend(preserved(context, name, &[class]));
    }
    if Quirks::of(context.target).user_reserved_leave_list {
        let reserved = reserved_by_user(context, "x");
        regs.retain(|&reg| !reserved.contains(reg));
    }
    regs
}

pub fn has_vectors(context: &Context) -> bool {
    context.has_feature("zve32x") || context.has_feature("v")
}

/// The ABI's last letter: `e`, `f`, `d`, or none for soft float.
pub fn abi_letter(context: &Context) -> &'static str {
    let named =
        (context.ir.module_flags.get("target-abi")).or(context.target.options.get("target-abi"));
    let base = if context.triple.is_64_bit() {
        "lp64"
    } else {
        "ilp32"
    };
    let has = |feature| context.has_feature(feature);
    match named.and_then(|name| name.strip_prefix(base)) {
        _ if has("e") => "e",
        Some("") => "",
        Some("e") => "e",
        // llc says that it ignores an ABI whose registers are missing, but only the arguments do.
        Some("f") => "f",
        Some("d") => "d",
        _ if !Quirks::of(context.target).abi_follows_features => "",
        _ if has("d") => "d",
        _ if has("f") && Quirks::of(context.target).abi_follows_single_float => "f",
        _ => "",
    }
}

pub(super) fn list(context: &Context) -> String {
    match context.convention() {
        CallConv::GHC => mask(context, CallConv::GHC),
        CallConv::PRESERVE_MOST if context.known("csr_rt_mostregs").is_some() => {
            let reduced = context.known("csr_rt_mostregs_rve");
            (reduced
                .filter(|_| context.has_feature("e"))
                .unwrap_or("csr_rt_mostregs"))
            .into()
        }
        _ if context.has_attribute("interrupt") => interrupt_list(context),
        CallConv::RISCV_VECTOR if has_vectors(context) => mask(context, CallConv::RISCV_VECTOR),
        _ => mask(context, CallConv::C),
    }
}

fn interrupt_list(context: &Context) -> String {
    let float = [("d", "_f64"), ("f", "_f32")]
        .into_iter()
        .find(|(feature, _)| context.has_feature(feature))
        .map_or("", |(_, infix)| infix);
    let saves_vectors = has_vectors(context) && context.known("csr_xlen_v_interrupt").is_some();
    let name = match (float, saves_vectors) {
        ("", false) => "csr_interrupt".into(),
        (_, false) => format!("csr_xlen{float}_interrupt"),
        (_, true) => format!("csr_xlen{float}_v_interrupt"),
    };
    let reduced = context
        .has_feature("e")
        .then(|| context.known(format!("{name}_rve")));
    reduced.flatten().unwrap_or(name)
}

pub(super) fn mask(context: &Context, convention: CallConv) -> String {
    let letter = abi_letter(context);
    let plain = format!("csr_ilp32{letter}_lp64{letter}");
    let special = match convention {
        CallConv::GHC => "csr_noregs".into(),
        CallConv::PRESERVE_MOST if letter == "e" => "csr_rt_mostregs_rve".into(),
        CallConv::PRESERVE_MOST => "csr_rt_mostregs".into(),
        CallConv::RISCV_VECTOR => format!("{plain}_v"),
        _ => return plain,
    };
    context.known(special).unwrap_or(plain)
}
