//! PowerPC's SVR4 conventions, and those of Darwin where an LLVM still has them.

use crate::arch::powerpc::quirks::Quirks;
use crate::mir::ir::CallConv;
use crate::model::hooks::Context;
use crate::model::hooks::convention::{outermost, preserved};
use crate::reg::PhysReg;

pub(super) fn registers(context: &Context, name: &str) -> Vec<PhysReg> {
    let mut regs = outermost(context, name, &["gprc", "g8rc", "f8rc", "vrrc", "crrc"]);
    if name.starts_with("csr_svr64_coldcc") && name.ends_with("_vsrp") {
        // This list has its vector registers only in pairs.
        regs.retain(|&reg| !context.in_class(reg, "vrrc"));
    }
    // These lists name a register beside its part.
    regs.extend(preserved(context, name, &["sperc"]));
    if name.starts_with("csr_64_allregs") {
        regs.extend(preserved(context, name, &["vslrc"]));
    }
    if name.ends_with("_vsrp") {
        regs.extend(preserved(context, name, &["vsrprc"]));
    }
    regs
}

pub fn is_position_independent(context: &Context) -> bool {
    let is_default = context.triple.is_64_bit() && !context.triple.is_little_endian();
    (context.target.options.get("relocation-model")).map_or(is_default, |model| model == "pic")
}

fn is_elf_v2(context: &Context) -> bool {
    let triple = context.triple;
    let is_default = triple.is_little_endian()
        || ["freebsd", "openbsd", "musl"]
            .iter()
            .any(|name| triple.has(name));
    (context.target.options.get("target-abi")).map_or(is_default, |abi| abi.starts_with("elfv2"))
}

/// x2 is callee-saved where it is not the TOC pointer, and can therefore be allocated.
fn saves_x2(context: &Context) -> bool {
    let x2 = context.reg("x2");
    let claims_it = context.function.instrs().any(|instr| {
        // `__builtin_longjmp` only writes it.
        let names_toc = || {
            instr
                .regs()
                .any(|operand| operand.reg == x2 && !operand.flags.renamable)
        };
        context.opcode_name(instr).starts_with("INLINEASM") || context.in_pipeline() && names_toc()
    });
    let is_pc_relative = context.has_feature("pcrelative-memops")
        && is_elf_v2(context)
        && (context.target.options.get("code-model")).is_none_or(|model| model == "medium");
    context.triple.is_64_bit() && !context.triple.is_darwin() && !claims_it && !is_pc_relative
}

pub(super) fn list(context: &Context) -> String {
    name(
        context,
        context.convention(),
        if saves_x2(context) { "_r2" } else { "" },
    )
}

pub(super) fn mask(context: &Context, convention: CallConv) -> String {
    let name = name(context, convention, "");
    match name.strip_suffix("_spe") {
        Some(plain) if !Quirks::of(context.target).calls_know_spe => plain.into(),
        _ => name,
    }
}

fn name(context: &Context, convention: CallConv, r2: &str) -> String {
    let (bits, r2) = match context.triple.is_64_bit() {
        true => ("64", r2),
        false => ("32", ""),
    };
    let has = |feature| context.has_feature(feature);
    let families = match convention {
        CallConv::ANY_REG => vec!["csr_64_allregs".into()],
        _ if context.triple.is_darwin() => vec![format!("csr_darwin{bits}")],
        CallConv::COLD if context.known("csr_svr64_coldcc").is_some() => {
            vec![format!("csr_svr{bits}_coldcc{r2}")]
        }
        _ => vec![format!("csr_svr4{bits}{r2}"), format!("csr_ppc{bits}{r2}")],
    };
    let variants = [
        (has("paired-vector-memops"), "_vsrp"),
        (has("vsx"), "_vsx"),
        (has("altivec"), "_altivec"),
        (
            has("spe") && is_position_independent(context),
            "_spe_no_s30_31",
        ),
        (has("spe"), "_spe"),
        (true, ""),
    ];
    let variants = variants.into_iter().filter(|(applies, _)| *applies);
    let mut names = variants.flat_map(|(_, suffix)| {
        families
            .iter()
            .map(move |family| format!("{family}{suffix}"))
    });
    names
        .find_map(|name| context.known(name))
        .unwrap_or_default()
}
