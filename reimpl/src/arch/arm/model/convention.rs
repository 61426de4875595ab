//! ARM's conventions.

use crate::arch::arm::quirks::Quirks;
use std::cmp::Reverse;

use super::frame;
use crate::mir::ir::CallConv;
use crate::model::hooks::Context;
use crate::model::hooks::convention::preserved;
use crate::model::hooks::frame_registers::frame_pointer_policy;
use crate::reg::PhysReg;

/// How the prologue divides its pushes, so that the frame pointer ends up beside lr.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    None,
    /// r8 to r11 go in a second push.
    AtR7,
    /// r11 and lr go last, for Windows' unwinder.
    WindowsR11,
    /// r11 and lr go last, to make room for the signature of the return address.
    SignedR11,
}

impl Split {
    pub fn of(context: &Context) -> Self {
        let quirks = Quirks::of(context.target);
        let policy = frame_pointer_policy(context);
        let keeps_record = match quirks.split_variations {
            true => policy.is_reserved,
            false => frame::must_keep_frame_pointer(context),
        };
        let uses_r7 = frame::frame_pointer(context) == context.reg("r7");
        let signs = frame::signs_return_address(context, frame::knows_lr_is_spilled(context));
        let moves_stack =
            || context.function.frame.has_variable_sized_objects() || frame::realigns(context);
        if frame::is_thumb1(context) || uses_r7 && keeps_record || signs && !quirks.split_variations
        {
            Self::AtR7
        } else if context.triple.is_windows()
            && context.known("csr_win_splitfp").is_some()
            && context.needs_unwind_table()
            && moves_stack()
        {
            Self::WindowsR11
        } else if signs && !uses_r7 && keeps_record {
            Self::SignedR11
        } else {
            Self::None
        }
    }
}

/// The order decides which register pads the pushes to the stack's alignment.
pub(super) fn registers(context: &Context, name: &str) -> Vec<PhysReg> {
    let mut regs = preserved(context, name, &["gpr"]);
    let record_last = name.ends_with("splitfp") || name.ends_with("_r11");
    // What a thread-local's accessor leaves to its prologue is in plain descending order.
    let extends_ios = name.starts_with("csr_ios") && !name.ends_with("_pe");
    let low_first = name.contains("splitpush") || extends_ios;
    let r11_leads = name.ends_with("_r7")
        || name == "csr_aapcs_splitpush" && context.known("csr_atpcs_splitpush").is_some();
    let base = context
        .mask("csr_ios")
        .filter(|_| extends_ios && name.contains("_cxx"));
    regs.sort_by_key(|&reg| {
        let number = context.tables.encoding(reg);
        let group = match number {
            11 | 14 if record_last => 3,
            _ if record_last => 0,
            _ if base.is_some_and(|base| base.clobbers(reg)) => 3,
            14 => 0,
            11 if r11_leads => 0,
            4..=7 if low_first => 1,
            _ => 2,
        };
        (group, Reverse(number))
    });
    regs.extend(preserved(context, name, &["dpr"]).into_iter().rev());
    let status = ["fpscr", "fpexc"].map(|name| context.reg(name));
    let mask = context.mask(name).filter(|_| name.contains("_fp"));
    regs.extend(
        status
            .into_iter()
            .filter(|&reg| mask.is_some_and(|mask| mask.preserves(reg))),
    );
    regs
}

pub(super) fn list(context: &Context) -> String {
    let (convention, split) = (context.convention(), Split::of(context));
    let split_family = context
        .known("csr_atpcs_splitpush")
        .unwrap_or("csr_aapcs_splitpush");
    let generic = if split == Split::AtR7 {
        split_family
    } else {
        "csr_aapcs"
    };
    let family = if context.triple.is_darwin() {
        "csr_ios"
    } else {
        generic
    };
    match (convention, context.attribute("interrupt")) {
        (CallConv::GHC | CallConv::CFGUARD_CHECK, _) => mask(context, convention),
        _ if split == Split::WindowsR11 => "csr_win_splitfp".into(),
        (CallConv::SWIFT_TAIL, _) => format!("{family}_swifttail"),
        (_, Some(kind)) => interrupt_list(context, kind, generic),
        _ if context.has_swift_error() => format!("{family}_swifterror"),
        _ if context.triple.is_darwin() => mask(context, convention),
        _ if split == Split::AtR7 && context.has_feature("aapcs-frame-chain") => (context
            .known("csr_aapcs_splitpush_r7")
            .unwrap_or("csr_aapcs_splitpush"))
        .into(),
        _ if split == Split::SignedR11 => "csr_aapcs_splitpush_r11".into(),
        _ => family.into(),
    }
}

fn interrupt_list(context: &Context, kind: &str, generic: &str) -> String {
    let plain = match kind {
        _ if context.has_feature("mclass") => generic,
        "FIQ" => "csr_fiq",
        _ => "csr_genericint",
    };
    let saves_floats = context.has_attribute("save-fp") && context.has_feature("fpregs");
    let variants = [(context.has_feature("neon"), "_fp_neon"), (true, "_fp")];
    let mut variants = variants
        .into_iter()
        .filter(|(applies, _)| saves_floats && *applies);
    (variants.find_map(|(_, suffix)| context.known(format!("{plain}{suffix}"))))
        .unwrap_or(plain.into())
}

pub fn mask_family(context: &Context) -> &'static str {
    if context.triple.is_darwin() {
        "csr_ios"
    } else {
        "csr_aapcs"
    }
}

pub(super) fn mask(context: &Context, convention: CallConv) -> String {
    let family = mask_family(context);
    match convention {
        CallConv::GHC => "csr_noregs".into(),
        CallConv::CFGUARD_CHECK => "csr_win_aapcs_cfguard_check".into(),
        CallConv::SWIFT_TAIL => format!("{family}_swifttail"),
        _ if context.has_swift_error() => format!("{family}_swifterror"),
        CallConv::CXX_FAST_TLS if context.triple.is_darwin() => "csr_ios_cxx_tls".into(),
        _ => family.into(),
    }
}
