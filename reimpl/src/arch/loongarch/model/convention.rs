//! LoongArch's conventions.

use crate::arch::loongarch::quirks::Quirks;
use crate::mir::ir::CallConv;
use crate::model::hooks::Context;

/// The ABI's last letter: `s` for soft float, `f` or `d`.
fn abi_letter<'a>(context: &Context<'a>) -> &'a str {
    let (quirks, triple) = (Quirks::of(context.target), context.triple);
    if !quirks.abi_can_be_chosen {
        return "d";
    }
    let base = if triple.is_64_bit() { "lp64" } else { "ilp32" };
    let named =
        (context.ir.module_flags.get("target-abi")).or(context.target.options.get("target-abi"));
    let named = named.and_then(|name| name.strip_prefix(base));
    let has_environment = |float: &str| {
        triple.has(&format!("gnu{float}"))
            || quirks.musl_names_abis && triple.has(&format!("musl{float}"))
    };
    let implied = [("sf", "s"), ("f32", "f")]
        .into_iter()
        .find(|(float, _)| has_environment(float));
    let is_possible = |letter: &&str| match *letter {
        "s" => true,
        "f" | "d" => !quirks.abi_needs_features || context.has_feature(letter),
        _ => false,
    };
    let mut choices =
        (named.into_iter().chain(implied.map(|(_, letter)| letter))).chain(["d", "f"]);
    choices.find(is_possible).unwrap_or("s")
}

/// A function's own list has the same name.
pub(super) fn mask(context: &Context, convention: CallConv) -> String {
    let special = match convention {
        CallConv::GHC => context.known("csr_noregs"),
        CallConv::PRESERVE_MOST => context.known("csr_mostregs"),
        CallConv::PRESERVE_NONE => context.known("csr_noneregs"),
        _ => None,
    };
    let letter = abi_letter(context);
    special.map_or_else(|| format!("csr_ilp32{letter}_lp64{letter}"), str::to_owned)
}
