//! Derives the llc flags that set up the code generator as a `clang -cc1` command does.
//!
//! Most settings travel in the IR, as attributes. These are the rest: those that clang gives to the
//! target machine, and `-mllvm`.

use regdiff_reimpl::target::Triple;
use regdiff_reimpl::text::find_triple;

use crate::llc::Flags;
use crate::llc::Vocabulary;

/// Flags of `-cc1` whose value, after `=` or as the next word, llc takes as it is.
const VALUED: [(&str, &str); 17] = [
    ("-triple", "mtriple"),
    ("-target-cpu", "mcpu"),
    ("-target-abi", "target-abi"),
    ("-mrelocation-model", "relocation-model"),
    ("-mcmodel", "code-model"),
    ("-mlarge-data-threshold", "large-data-threshold"),
    ("-mfloat-abi", "float-abi"),
    ("-meabi", "meabi"),
    ("-mthread-model", "thread-model"),
    ("-exception-model", "exception-model"),
    ("-mtls-size", "tls-size"),
    ("-falign-loops", "align-loops"),
    ("-fbasic-block-sections", "basic-block-sections"),
    ("-fbinutils-version", "binutils-version"),
    ("-fswift-async-fp", "swift-async-fp"),
    ("-mlimit-float-precision", "limit-float-precision"),
    ("-fveclib", "vector-library"),
];

const SWITCHES: [(&str, &str); 16] = [
    ("-ffunction-sections", "-function-sections"),
    ("-fdata-sections", "-data-sections"),
    ("-fno-unique-section-names", "-unique-section-names=false"),
    (
        "-funique-basic-block-section-names",
        "-unique-basic-block-section-names",
    ),
    ("-fseparate-named-sections", "-separate-named-sections"),
    ("-fbasic-block-address-map", "-basic-block-address-map"),
    ("-fsplit-machine-functions", "-split-machine-functions"),
    ("-femulated-tls", "-emulated-tls"),
    ("-fno-emulated-tls", "-emulated-tls=false"),
    ("-enable-tlsdesc", "-enable-tlsdesc"),
    ("-fforce-dwarf-frame", "-force-dwarf-frame-section"),
    ("-fno-use-init-array", "-use-ctors"),
    ("-fno-zero-initialized-in-bss", "-nozero-initialized-in-bss"),
    ("-no-integrated-as", "-no-integrated-as"),
    ("-fjmc", "-enable-jmc-instrument"),
    ("-mabi=vec-extabi", "-vec-extabi"),
];

/// `ir` is what the command made, and `major` the version of the llc that gets the flags. Some flags
/// of `-mllvm` exist only in clang, which `is_for_llc` tells.
pub(super) fn flags(
    cc1: &[String],
    ir: &str,
    major: u32,
    is_for_llc: impl Fn(&str) -> bool,
) -> Flags {
    let last = |prefix| cc1.iter().rev().find_map(|word| word.strip_prefix(prefix));
    let mut flags = vec![
        format!("-O{}", level(cc1)),
        "-relocation-model=pic".to_owned(),
    ];
    let (mut features, mut own) = (Vec::new(), Vec::<String>::new());
    let mut words = cc1.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let (name, joined) = word
            .split_once('=')
            .map_or((word, None), |(name, value)| (name, Some(value)));
        if let Some((_, flag)) = VALUED.iter().find(|(known, _)| *known == name) {
            let value = joined
                .or_else(|| words.next())
                .and_then(|value| respell(flag, value, major));
            flags.extend(value.map(|value| format!("-{flag}={value}")));
        } else if let Some((_, flag)) = SWITCHES.iter().find(|(known, _)| *known == word) {
            flags.push((*flag).to_owned());
        } else if word == "-target-feature" {
            features.extend(words.next());
        } else if word == "-mllvm" {
            match (words.next(), own.last_mut()) {
                // As in `-mllvm -name -mllvm value`.
                (Some(value), Some(flag)) if !value.starts_with('-') => {
                    *flag += &format!("={value}")
                }
                (flag, _) => own.extend(flag.map(str::to_owned)),
            }
        }
    }
    if last("-ffp-contract=") == Some("fast") {
        flags.push("-fp-contract=fast".to_owned());
    }
    let features = shared_features(&features, ir);
    if !features.is_empty() {
        flags.push(format!("-mattr={}", features.join(",")));
    }
    own.retain(|flag| is_for_llc(flag));
    Flags::from_compiler(&[flags, own].concat())
}

pub(super) fn level(cc1: &[String]) -> &'static str {
    match cc1.iter().rev().find_map(|word| word.strip_prefix("-O")) {
        None | Some("0") => "0",
        Some("" | "1" | "g") => "1",
        Some("2" | "s" | "z") => "2",
        Some(_) => "3",
    }
}

/// `None` where llc's default means the same.
fn respell<'a>(flag: &str, value: &'a str, major: u32) -> Option<&'a str> {
    Some(match (flag, value) {
        (_, "default") | ("basic-block-sections" | "vector-library", "none") => return None,
        ("basic-block-sections", _) => value.strip_prefix("list=").unwrap_or(value),
        ("float-abi", "softfp") => "soft",
        ("exception-model", "seh") => "wineh",
        ("vector-library", "libmvec") if major < 21 => "LIBMVEC-X86",
        ("vector-library", "libmvec") => "LIBMVEC",
        ("vector-library", "SLEEF") => "sleefgnuabi",
        _ => value,
    })
}

/// llc adds `-mattr` to each function's own features, and would thereby undo a `target` attribute.
/// So only those are passed that every function has already.
fn shared_features<'a>(features: &[&'a str], ir: &str) -> Vec<&'a str> {
    let lists = ir.split("\"target-features\"=\"").skip(1);
    let lists: Vec<_> = lists.filter_map(|rest| rest.split('"').next()).collect();
    let is_shared = |feature: &&str| {
        lists
            .iter()
            .all(|list| list.split(',').any(|own| own == *feature))
    };
    let triple = find_triple(ir).and_then(|text| Triple::parse(text).ok());
    let lists_absent = triple.is_some_and(|it| Vocabulary::of(it.arch).lists_absent_features);
    let is_telling = |feature: &&str| !(lists_absent && feature.starts_with('-'));
    features
        .iter()
        .copied()
        .filter(is_shared)
        .filter(is_telling)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(cc1: &str, ir: &str) -> String {
        flags(&shlex::split(cc1).unwrap(), ir, 22, |_| true).to_string()
    }

    #[test]
    fn settings_of_the_target_machine_become_flags() {
        assert_eq!(
            of(
                "-cc1 -Os -mrelocation-model static -mcmodel=large -ffunction-sections -mllvm -enable-ipra -mllvm -stats",
                ""
            ),
            "-O2 -relocation-model=static -code-model=large -function-sections -enable-ipra"
        );
    }

    #[test]
    fn a_target_attribute_is_not_undone() {
        let ir = r#"{ "target-features"="+bmi,-avx" } { "target-features"="+avx,+bmi" }"#;
        let flags = of("-target-feature -avx -target-feature +bmi", ir);
        assert_eq!(flags, "-O0 -relocation-model=pic -mattr=+bmi");
    }
}
