//! The compilations that call graphs are put through.

use quickcheck::Gen;
use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::target::{Arch, Options, Subtarget, Target, Triple, embedded_majors};

use crate::generate::dice::Dice;
use crate::generate::triples;
use crate::llc::Flags;

pub(super) fn draw(g: &mut Gen, dialect: &Dialect, given: &Flags) -> Vec<String> {
    let (triple, mut words) = triples::draw(g, dialect, given);
    let Ok(triple) = Triple::parse(&triple) else {
        return words;
    };
    if given.value("mcpu").is_none() && given.value("mattr").is_none() {
        words.extend(subtarget(g, &triple, dialect));
    }
    let level = g.weighted(&[(6, "-O2"), (2, "-O0"), (1, "-O1"), (1, "-O3")]);
    words.push(level.to_owned());
    let has_guaranteed_tail_calls = matches!(triple.arch, Arch::X86 | Arch::AArch64);
    let optional = [
        (55, "-enable-ipra", true),
        (30, "-relocation-model=pic", !triple.is_windows()),
        (10, "-function-sections", true),
        (
            8,
            "-tailcallopt",
            has_guaranteed_tail_calls && !triple.is_windows(),
        ),
        (8, "-enable-shrink-wrap=false", true),
    ];
    let chosen = optional
        .into_iter()
        .filter(|&(chance, _, applies)| g.percent(chance) && applies);
    words.extend(chosen.map(|(_, flag, _)| flag.to_owned()));
    words
}

/// Flags for a subtarget with other registers or another prologue, if this LLVM has it.
fn subtarget(g: &mut Gen, triple: &Triple, dialect: &Dialect) -> Vec<String> {
    // Each is a flag, its value, a feature that shows that it worked, and a RISC-V ABI's suffix.
    let choices: &[(&str, &str, &str, &str)] = match triple.arch {
        Arch::X86 if triple.is_64_bit() => &[
            ("mattr", "+sse2", "sse2", ""),
            ("mattr", "+avx2", "avx2", ""),
            ("mattr", "+avx512f", "avx512f", ""),
            ("mattr", "+egpr,+push2pop2,+ppx", "egpr", ""),
        ],
        Arch::X86 => &[
            ("mattr", "+sse2", "sse2", ""),
            ("mattr", "+avx2", "avx2", ""),
        ],
        Arch::AArch64 => &[
            ("mattr", "+neon", "neon", ""),
            ("mattr", "+v8.3a", "v8.3a", ""),
            ("mattr", "+sve", "sve", ""),
        ],
        Arch::SystemZ => &[("mcpu", "z10", "", ""), ("mcpu", "z13", "vector", "")],
        Arch::PowerPc if triple.is_64_bit() => &[
            ("mcpu", "pwr8", "vsx", ""),
            ("mcpu", "pwr9", "power9-vector", ""),
            ("mcpu", "pwr10", "paired-vector-memops", ""),
        ],
        Arch::PowerPc => &[("mcpu", "g3", "", ""), ("mcpu", "g4", "altivec", "")],
        Arch::Arm => &[],
        Arch::RiscV => &[
            ("mattr", "+m", "m", ""),
            ("mattr", "+m,+f", "f", "f"),
            ("mattr", "+m,+c,+d", "d", "d"),
            ("mattr", "+m,+d,+v", "zve64d", "d"),
            ("mattr", "+m,+save-restore", "save-restore", ""),
            ("mattr", "+m,+zcmp", "zcmp", ""),
        ],
    };
    if choices.is_empty() {
        return Vec::new();
    }
    let (flag, value, witness, abi) = g.pick(choices);
    let newest = embedded_majors().last().copied().unwrap_or_default();
    let options = Options::from_iter([(flag, value)]);
    let works = Target::new(dialect.major.min(newest), &triple.text, options).is_ok_and(|target| {
        witness.is_empty() || Subtarget::new(&target, |_| None).has_feature(witness)
    });
    // llc crashes when it prints saves that have no frame object.
    let is_printable = !(dialect.convention.riscv_library_saves_lack_objects
        && matches!(witness, "save-restore" | "zcmp"));
    let base = if triple.is_64_bit() { "lp64" } else { "ilp32" };
    let abi = (!abi.is_empty()).then(|| format!("-target-abi={base}{abi}"));
    let words = [format!("-{flag}={value}")].into_iter().chain(abi);
    words.filter(|_| works && is_printable).collect()
}
