//! x86's conventions.

use crate::arch::x86::quirks::Quirks;
use crate::mir::ir::CallConv;
use crate::model::hooks::Context;
use crate::model::hooks::convention::outermost;
use crate::reg::PhysReg;

pub(super) fn registers(context: &Context, name: &str) -> Vec<PhysReg> {
    let classes = ["gr32", "gr64", "vr128x", "vr256x", "vr512", "vk16"];
    outermost(context, name, &classes)
}

pub fn is_win64(context: &Context) -> bool {
    context.triple.is_64_bit()
        && (context.triple.is_windows()
            || context.triple.has("uefi") && Quirks::of(context.target).uefi_is_win64)
}

pub(super) fn list(context: &Context) -> String {
    let convention = match context.convention() {
        _ if keeps_nothing(context, context.has_attribute("no_callee_saved_registers")) => {
            CallConv::GHC
        }
        _ if context.has_attribute("no_caller_saved_registers") => CallConv::X86_INTR,
        own => own,
    };
    let name = match convention {
        CallConv::CFGUARD_CHECK => format!("csr_win32_cfguard_check{}", no_sse(context)),
        _ => mask(context, convention),
    };
    match name.as_str() {
        "csr_win64" | "csr_win64_apx" if !context.has_feature("sse") => "csr_win64_nosse".into(),
        "csr_64" if context.calls_eh_return() => name + "ehret",
        "csr_32" if context.calls_eh_return() && convention != CallConv::SWIFT_TAIL => {
            name + "ehret"
        }
        _ => name,
    }
}

/// Whether a `no_callee_saved_registers` attribute is present and has its effect.
pub fn keeps_nothing(context: &Context, has_attribute: bool) -> bool {
    has_attribute && Quirks::of(context.target).no_callee_saved_attribute
}

pub(super) fn mask(context: &Context, convention: CallConv) -> String {
    // UEFI is like Windows only in the conventions that have no mask of their own.
    let name = preserved(context, convention);
    match name == "csr_64" && convention != CallConv::X86_64_SYSV && is_win64(context) {
        true => preserved(context, CallConv::WIN64),
        false => name,
    }
}

fn no_sse(context: &Context) -> &'static str {
    if context.has_feature("sse") {
        ""
    } else {
        "_nosse"
    }
}

fn preserved(context: &Context, convention: CallConv) -> String {
    let is_64_bit = context.triple.is_64_bit();
    let abi = match (is_64_bit, context.triple.is_windows()) {
        (true, true) => "win64",
        (true, false) => "64",
        (false, _) => "32",
    };
    let if_has = |feature, suffix| {
        if context.has_feature(feature) {
            suffix
        } else {
            ""
        }
    };
    let no_sse = no_sse(context);
    let widest = [("avx512f", "_avx512"), ("avx", "_avx")]
        .into_iter()
        .find(|(feature, _)| context.has_feature(feature))
        .map(|(_, suffix)| suffix);
    let special = match convention {
        CallConv::GHC | CallConv::HIPE => "csr_noregs".into(),
        CallConv::ANY_REG => format!("csr_64_allregs{}", if_has("avx", "_avx")),
        CallConv::PRESERVE_MOST => {
            (context.known(format!("csr_{abi}_rt_mostregs"))).unwrap_or("csr_64_rt_mostregs".into())
        }
        CallConv::PRESERVE_ALL => format!("csr_64_rt_allregs{}", if_has("avx", "_avx")),
        CallConv::PRESERVE_NONE => "csr_64_noneregs".into(),
        CallConv::CXX_FAST_TLS if is_64_bit => "csr_64_tls_darwin".into(),
        CallConv::INTEL_OCL_BI => format!("csr_{abi}_intel_ocl_bi{}", widest.unwrap_or("")),
        CallConv::HHVM => "csr_64_hhvm".into(),
        CallConv::X86_REGCALL if abi == "64" => format!("csr_sysv64_regcall{no_sse}"),
        CallConv::X86_REGCALL => format!("csr_{abi}_regcall{no_sse}"),
        CallConv::CFGUARD_CHECK => {
            let wide = context.known(format!("csr_win64_cfguard_check{no_sse}"));
            (wide.filter(|_| is_64_bit)).unwrap_or(format!("csr_win32_cfguard_check{no_sse}"))
        }
        CallConv::COLD if is_64_bit => "csr_64_mostregs".into(),
        CallConv::WIN64 => "csr_win64".into(),
        CallConv::SWIFT_TAIL => format!("csr_{abi}_swifttail"),
        CallConv::X86_64_SYSV => "csr_64".into(),
        CallConv::X86_INTR if is_64_bit => format!("csr_64_allregs{}", widest.unwrap_or(no_sse)),
        CallConv::X86_INTR => format!("csr_32_allregs{}", widest.unwrap_or(if_has("sse", "_sse"))),
        _ => String::new(),
    };
    let name =
        context
            .known(special)
            .unwrap_or_else(|| match is_64_bit && context.has_swift_error() {
                true => format!("csr_{abi}_swifterror"),
                false => format!("csr_{abi}"),
            });
    // With APX, Windows also preserves r30 and r31.
    let with_apx = (is_64_bit && context.has_feature("egpr"))
        .then(|| context.known(name.replace("csr_win64", "csr_win64_apx")));
    with_apx.flatten().unwrap_or(name)
}
