//! Finds the llc commands in RUN lines and takes their flags. Nothing here is ever executed.

use super::{Configuration, LineError, lit};
use crate::llc::Flags;

/// The configuration of each llc command that reads the case itself.
pub(super) fn read(text: &str) -> Result<Vec<Configuration>, LineError> {
    let mut configurations = Vec::new();
    for (line, script) in lit::commands(text)? {
        let mut fed_by_llc = false;
        for (command, piped) in split_commands(&script) {
            fed_by_llc &= piped;
            let Some(arguments) = llc_arguments(command) else {
                continue;
            };
            let words = shlex::split(arguments)
                .ok_or((line, "a quote is not closed in the RUN line".to_owned()))?;
            if !fed_by_llc && !reads_temporary_file(&words) {
                let (flags, dropped) = Flags::from_run_line(&without_redirections(&words));
                configurations.push(Configuration { flags, dropped });
            }
            fed_by_llc = true;
        }
    }
    Ok(configurations)
}

/// Splits at `|`, `||`, `&&` and `;` outside quotes. The flag says that a pipe feeds the command.
fn split_commands(script: &str) -> Vec<(&str, bool)> {
    let mut commands = Vec::new();
    let (mut start, mut piped, mut quote) = (0, false, None);
    let mut chars = script.char_indices().peekable();
    while let Some((index, c)) = chars.next() {
        match (quote, c) {
            (None | Some('"'), '\\') => _ = chars.next(),
            (Some(open), _) => quote = Some(open).filter(|&open| open != c),
            (None, '"' | '\'') => quote = Some(c),
            (None, '|' | '&' | ';') => {
                let doubled = chars.next_if(|&(_, next)| next == c).is_some();
                // A lone `&` belongs to a redirection, as in `2>&1`.
                if c != '&' || doubled {
                    commands.push((&script[start..index], piped));
                    (start, piped) = (index + 1 + usize::from(doubled), c == '|' && !doubled);
                }
            }
            (None, _) => {}
        }
    }
    commands.push((&script[start..], piped));
    commands
}

/// What follows the program's name, if the program is llc.
fn llc_arguments(command: &str) -> Option<&str> {
    let mut rest = command.trim_start_matches([' ', '\t', '(']);
    loop {
        let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let is_wrapper = ["not", "--crash", "env"].contains(&word) || word.contains('=');
        if !is_wrapper {
            let program = word.rsplit(['/', '%']).next()?;
            let suffix = program.strip_prefix("llc")?;
            return (suffix.is_empty() || suffix.starts_with(['-', '_', '.'])).then_some(after);
        }
        rest = after.trim_start();
    }
}

/// Whether the input is a `%t` file that an earlier command made, which the flags would not fit.
fn reads_temporary_file(words: &[String]) -> bool {
    let before = std::iter::once("").chain(words.iter().map(String::as_str));
    let mut inputs = before
        .zip(words)
        .filter(|(before, _)| *before != "-o" && !before.ends_with('>'));
    inputs.any(|(_, word)| word.trim_start_matches('<').starts_with("%t"))
}

/// Cuts off a redirection that is glued to a flag, as in `-mcpu=slm<%s`. The number in `2>&1`
/// goes too, or it would be taken for the value of the flag before it.
fn without_redirections(words: &[String]) -> Vec<&str> {
    let kept = words.iter().map(|word| match word.split_once(['<', '>']) {
        Some((descriptor, _)) if descriptor.parse::<u32>().is_ok() => "",
        Some((flag, _)) => flag,
        None => word,
    });
    kept.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let found: Vec<_> = read(text)
            .unwrap()
            .iter()
            .map(|found| found.flags.to_string())
            .collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn pipes_redirections_and_wrappers() {
        check("; RUN: llc < %s -O1 2>&1 | FileCheck %s -O3", &["-O1"]);
        check("; RUN: llc %s -enable-ipra 2>&1", &["-enable-ipra"]);
        check(
            "# RUN: not --crash llc-19 --mcpu slm<%s -o %t && llc %s -O0",
            &["-mcpu=slm", "-O0"],
        );
        check(
            "; RUN: sed 's/a|b/c;/' %s | env A=1 %llc_dwarf '-mattr=+avx'",
            &["-mattr=+avx"],
        );
        check("; RUN: opt %s -O2 | FileCheck %s --check-prefix llc", &[]);
    }

    #[test]
    fn an_llc_that_reads_something_else_is_passed_over() {
        check(
            "; RUN: llc %s -O1 -o - | llc -x mir -run-pass=none",
            &["-O1"],
        );
        check(
            "; RUN: llc %s -O1 -o %t.mir\n; RUN: llc %t.mir -run-pass=none",
            &["-O1"],
        );
    }

    #[test]
    fn continued_lines_macros_and_conditions() {
        check(
            "; RUN: llc -O1 \\\n; RUN:   -mcpu=slm %s",
            &["-O1 -mcpu=slm"],
        );
        check(
            "; DEFINE: %{cpu} = slm\n; DEFINE: %{run} = llc -mcpu=%{cpu} %s\n; RUN: %{run}\n\
             ; REDEFINE: %{cpu} = atom\n; RUN: %{run}",
            &["-mcpu=slm", "-mcpu=atom"],
        );
        check(
            "; RUN: %if x86-registered-target %{ llc %s %if asserts %{-O0%} %else %{-O3%} %}",
            &["-O3"],
        );
        check("; END.\n; RUN: llc -O1", &[]);
    }

    #[test]
    fn nothing_can_load_write_or_run() {
        check(
            "; RUN: llc -load=a.so --load-pass-plugin a.so -o out -pass-remarks-output=out @flags \
             -x86-lvi-load-opt-plugin=1 -x86-lvi-load-dot -enable-x=out -split-dwarf-output out \
             -info-output-file=out -time-trace $(touch out) -O2 > out; touch out",
            &["-O2"],
        );
    }

    #[test]
    fn broken_lines_are_refused() {
        assert_eq!(read("\n; RUN: llc '-O2").unwrap_err().0, 2);
        assert_eq!(read("; RUN: llc \\").unwrap_err().0, 1);
        let doubling: String = (1..40)
            .map(|n| format!("; DEFINE: %{{{n}}} = %{{{0}}}%{{{0}}}\n", n - 1))
            .collect();
        assert!(
            read(&format!("{doubling}; RUN: llc %{{39}}"))
                .unwrap_err()
                .1
                .contains("limit")
        );
    }
}
