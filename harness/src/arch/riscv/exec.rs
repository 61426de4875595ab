//! How `exec` links and runs RISC-V code, and where its assembly stub stores the registers.

use crate::check::exec::platform::{Platform, integers, vectors};

pub(super) const PLATFORMS: &[Platform] = &[RISCV64];

const RISCV64: Platform = Platform {
    name: "riscv64",
    cpu: "rv64,v=true,vext_spec=v1.0",
    clang_flags: &["--target=riscv64-linux-gnu"],
    stub: include_str!("riscv64.s"),
    call: "call",
    prepare: with_current_extensions,
    banks: &[
        integers("gpr", 32, 8),
        vectors("fpr64", 32, 8),
        vectors("fpr32", 32, 4),
    ],
    ..Platform::PLAIN
};

/// Up to LLVM 16, an attribute names versions of extensions that later assemblers refuse.
fn with_current_extensions(assembly: &str) -> String {
    match assembly.lines().find(|line| line.contains("\"rv64i2p0")) {
        Some(line) => assembly.replacen(line, ".option arch, +m, +a, +d, +c, +v", 1),
        None => assembly.to_owned(),
    }
}
