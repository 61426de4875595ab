//! AArch64's conventions.

use super::frame::is_streaming;
use super::scalable::{is_scalable, passes_in_register};
use crate::arch::aarch64::quirks::Quirks;
use crate::mir::ir::{CallConv, Type};
use crate::model::hooks::Context;
use crate::model::hooks::convention::{outermost, preserved};
use crate::reg::PhysReg;

/// Neighbours in this order are saved as a pair, and the last free one serves as a scratch register.
pub(super) fn registers(context: &Context, name: &str) -> Vec<PhysReg> {
    let mut regs = outermost(context, name, &["gpr64", "fpr64", "fpr128", "zpr", "ppr"]);
    // These lists name a register beside its parts.
    if name.ends_with("rt_allregs") {
        regs.extend(preserved(context, "csr_aarch64_aapcs", &["fpr64"]));
    } else if name == "csr_aarch64_allregs" {
        regs.extend(preserved(
            context,
            name,
            &["gpr32all", "fpr8", "fpr16", "fpr32", "fpr64"],
        ));
        regs.push(context.reg("sp"));
    }
    let base = context.mask("csr_aarch64_aapcs");
    let gprs = context.members(&["gpr64"]);
    let doubles = context.members(&["fpr64"]);
    let record_first =
        name.starts_with("csr_darwin") || Quirks::of(context.target).frame_record_first;
    let record = match name.starts_with("csr_win") {
        true => [context.reg("fp"), context.reg("lr")],
        false => [context.reg("lr"), context.reg("fp")],
    };
    regs.sort_by_key(|&reg| {
        let in_base = base.is_some_and(|base| base.preserves(reg));
        let leads = name == "csr_aarch64_aapcs_x18" || name == "csr_aarch64_allregs";
        let group = match record.iter().position(|&member| member == reg) {
            Some(place) if record_first => place,
            Some(place) => 3 + place,
            None if gprs.contains(reg) && (in_base || leads) => 2,
            None if doubles.contains(reg) && in_base => 5,
            None if gprs.contains(reg) => 6,
            None => 7,
        };
        (group, reg)
    });
    regs
}

pub(super) fn is_sve_function(context: &Context) -> bool {
    let source = context.source;
    // LLVM looks for a vector here, and so overlooks a predicate counter.
    let returns_scalable =
        is_scalable(context, &source.result) && !matches!(source.result.ty, Type::Target(_));
    if Quirks::of(context.target).sve_from_signature {
        return returns_scalable || (source.params.iter()).any(|param| is_scalable(context, param));
    }
    (returns_scalable
        || passes_in_register(context, &source.params, source.convention, source.var_arg))
        && context.in_pipeline()
        && !fast_isel_lowers_arguments(context)
        && can_use_sve_registers(context)
}

/// Without them, a scalable vector is split into scalars. A predicate counter cannot be.
fn can_use_sve_registers(context: &Context) -> bool {
    let source = context.source;
    let mut values = source.params.iter().chain([&source.result]);
    let may_use_sme =
        is_streaming(context) || !Quirks::of(context.target).sme_vectors_need_streaming;
    context.has_feature("sve")
        || context.has_feature("sme") && may_use_sme
        || values.any(|value| matches!(value.ty, Type::Target(_)))
}

/// FastISel takes simple arguments itself, and then never looks at the result's type.
fn fast_isel_lowers_arguments(context: &Context) -> bool {
    let (source, options) = (context.source, &context.target.options);
    // Where GlobalISel is on, what it gives up on goes to SelectionDAG.
    let is_asked = options.is_on("fast-isel");
    let has_global_isel =
        !is_asked && (options.switch("global-isel")).unwrap_or(options.opt_level() == 0);
    let special = [
        "byval",
        "inreg",
        "sret",
        "swiftself",
        "swiftasync",
        "swifterror",
        "nest",
    ];
    let plain = (source.params.iter())
        .filter(|param| !special.iter().any(|name| param.attributes.has(name)));
    let bits = |ty: &Type| match ty {
        Type::Int(bits) => u64::from(*bits),
        Type::Float(kind) => kind.bits().into(),
        _ => 0,
    };
    let (mut general, mut floats) = (0, 0);
    for param in plain {
        match &param.ty {
            Type::Pointer | Type::Int(1 | 8 | 16 | 32 | 64) => general += 1,
            Type::Float(kind) if kind.bits() <= 64 => floats += 1,
            Type::Vector {
                count,
                element,
                scalable: false,
            } if matches!(count.saturating_mul(bits(element)), 64 | 128) => floats += 1,
            _ => {}
        }
    }
    context.tries_fast_isel()
        && !has_global_isel
        && matches!(source.convention, CallConv::C | CallConv::SWIFT)
        && !source.var_arg
        && custom_saved(context).is_empty()
        && general + floats == source.params.len()
        && general.max(floats) <= 8
}

pub(super) fn list(context: &Context) -> String {
    let (convention, triple) = (context.convention(), context.triple);
    let family = match () {
        _ if triple.is_darwin() => context
            .known("csr_darwin_aarch64_aapcs")
            .map(|_| "csr_darwin_aarch64"),
        _ if triple.is_windows() => context
            .known("csr_win_aarch64_aapcs")
            .map(|_| "csr_win_aarch64"),
        _ => None,
    };
    let family = family.unwrap_or("csr_aarch64");
    let variants = [
        (
            convention == CallConv::WIN64 && !context.has_swift_error(),
            "aapcs_x18",
        ),
        (
            convention == CallConv::WIN64 && !context.has_swift_error(),
            "aapcs_win64",
        ),
        (is_sve_function(context), "sve_aapcs"),
    ];
    name(context, convention, family, &variants)
}

pub(super) fn mask(context: &Context, convention: CallConv) -> String {
    let from = match convention {
        CallConv::AARCH64_SME_FROM_X0 => "x0",
        CallConv::AARCH64_SME_FROM_X1 => "x1",
        CallConv::AARCH64_SME_FROM_X2 => "x2",
        _ => "",
    };
    if !from.is_empty() {
        return format!("csr_aarch64_sme_abi_support_routines_preservemost_from_{from}");
    }
    let name = name(context, convention, mask_family(context), &[]);
    let keeps_x18 = context.has_attribute("shadowcallstack");
    (keeps_x18
        .then(|| context.known(format!("{name}_scs")))
        .flatten())
    .unwrap_or(name)
}

pub fn mask_family(context: &Context) -> &'static str {
    match context.triple.is_darwin() && context.known("csr_darwin_aarch64_aapcs").is_some() {
        true => "csr_darwin_aarch64",
        false => "csr_aarch64",
    }
}

/// The first variant that applies and that the family has. `more` come just before the plain one.
fn name(context: &Context, convention: CallConv, family: &str, more: &[(bool, &str)]) -> String {
    let shared = match convention {
        CallConv::GHC => "csr_aarch64_noregs",
        CallConv::PRESERVE_NONE => "csr_aarch64_noneregs",
        CallConv::ANY_REG => "csr_aarch64_allregs",
        CallConv::ARM64EC_THUNK_X64 => "csr_win_aarch64_arm64ec_thunk",
        CallConv::CFGUARD_CHECK => "csr_win_aarch64_cfguard_check",
        _ => "",
    };
    let variants = [
        (convention == CallConv::AARCH64_VECTOR, "aavpcs"),
        (convention == CallConv::AARCH64_SVE_VECTOR, "sve_aapcs"),
        (convention == CallConv::CXX_FAST_TLS, "cxx_tls"),
        (convention == CallConv::CXX_FAST_TLS, "cxx_tls_darwin"),
        (context.has_swift_error(), "aapcs_swifterror"),
        (convention == CallConv::SWIFT_TAIL, "aapcs_swifttail"),
        (convention == CallConv::PRESERVE_MOST, "rt_mostregs"),
        (convention == CallConv::PRESERVE_ALL, "rt_allregs"),
    ];
    let applying = variants.iter().chain(more).filter(|(applies, _)| *applies);
    let mut names = [shared.to_owned()]
        .into_iter()
        .chain(applying.map(|(_, variant)| format!("{family}_{variant}")));
    (names.find_map(|name| context.known(name))).unwrap_or_else(|| format!("{family}_aapcs"))
}

/// The registers that `+call-saved-xN` adds to every list and mask.
pub fn custom_saved(context: &Context) -> Vec<PhysReg> {
    let asked = (8..=18).filter(|number| context.has_feature(&format!("call-saved-x{number}")));
    asked
        .map(|number| context.reg(&format!("x{number}")))
        .collect()
}
