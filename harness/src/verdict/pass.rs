//! One name for a pass that LLVM has renamed, so that a signature outlives the renaming.

/// Older argument names, each with that of LLVM 22.
const RENAMED: [(&str, &str); 9] = [
    ("expand-isel-pseudos", "finalize-isel"),
    ("lowertilecopy", "x86-lower-tile-copy"),
    ("riscv-expand-pseudolisimm32", "riscv-post-ra-expand-pseudo"),
    ("simple-register-coalescing", "register-coalescer"),
    ("tileconfig", "x86-tile-config"),
    ("x86-codegen", "x86-fp-stackifier"),
    ("x86-evex-to-vex-compress", "x86-compress-evex"),
    ("x86-fixup-LEAs", "x86-fixup-leas"),
    ("x86-pseudo", "x86-expand-pseudo"),
];

/// Also drops the `,N` that picks one run of a pass, since pipelines change.
pub(super) fn lasting_name(pass: &str) -> &str {
    let name = pass.split_once(',').map_or(pass, |(name, _)| name);
    let renamed = RENAMED.iter().find(|(old, _)| *old == name);
    renamed.map_or(name, |(_, new)| new)
}
