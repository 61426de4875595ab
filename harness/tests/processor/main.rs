//! The processor test: what `lift` says of an instruction is what a processor does.
//!
//! It draws instructions (`draw`), has llc assemble them (`assemble`), chooses their inputs
//! (`inputs`), runs them (`program`) and compares the outcome with their steps (`compare`).
//! Opaque operations have no value to compare with, so they only have to be functions (`twins`).
//!
//! ```text
//! cargo test --test processor -- --ignored --nocapture [PLATFORM]
//!
//! LLC                  the llc, by default llc-22
//! REGDIFF_OPCODES      a regular expression: tries only these opcodes, and says what became of each
//! REGDIFF_ROUNDS       how many times to draw each opcode's instructions, by default once
//! REGDIFF_SEED         the seed of the first round
//! REGDIFF_CORPUS       states how much of this corpus is confirmed; REGDIFF_CORPUS_ONLY picks files
//! ```

mod assemble;
mod bench;
mod compare;
#[path = "../damage/corpus.rs"]
mod corpus;
mod draw;
mod inputs;
mod layout;
mod meaning;
mod platforms;
mod program;
mod random;
mod round;
mod share;
mod tally;
mod trial;
mod twins;
mod wrong;

use bench::Bench;
use platforms::Platform;
use regex_lite::Regex;
use tally::Tally;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

fn confirm(platform: &Platform) {
    let only = std::env::var("REGDIFF_OPCODES").ok();
    let only = only.map(|pattern| Regex::new(&format!("^({pattern})$")).unwrap());
    let first = setting("REGDIFF_SEED", 1);
    let mut tally = Tally::default();
    for seed in first..first + setting("REGDIFF_ROUNDS", 1) {
        Bench::with(platform, |bench| {
            bench.round(seed, only.as_ref(), &mut tally)
        });
    }
    println!("{}: {}", platform.name, tally.summary());
    if only.is_some() {
        print!("{}", tally.listing());
    }
    if let Some(sources) = corpus::sources() {
        Bench::with(platform, |bench| share::state(bench, &sources, &tally));
    }
    let faults = tally.faults();
    assert!(faults.is_empty(), "{}:\n{faults}", platform.name);
    let least = (platform.least)();
    let counts = [tally.confirmed().count(), tally.twins().count()];
    assert!(
        only.is_some() || counts[0] >= least[0] && counts[1] >= least[1],
        "{}: {counts:?} opcodes were confirmed and compared as twins, and not {:?}",
        platform.name,
        least
    );
}

macro_rules! tests {
    ($($name:ident $platform:path,)*) => {$(
        #[test]
        #[ignore = "needs llc-22, clang-22, lld-22 and qemu-user"]
        fn $name() {
            confirm(&$platform);
        }
    )*};
}

tests! {
    aarch64 platforms::aarch64::AARCH64,
    arm platforms::arm::ARM,
    thumb platforms::arm::THUMB,
    loongarch64 platforms::loongarch::LOONGARCH64,
    powerpc64le platforms::powerpc::POWERPC64LE,
    riscv32 platforms::riscv::RISCV32,
    riscv64 platforms::riscv::RISCV64,
    s390x platforms::systemz::S390X,
    i386 platforms::x86::I386,
    x86_64 platforms::x86::X86_64,
}
