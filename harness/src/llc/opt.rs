//! Runs the opt that belongs to an llc: for RUN lines that feed llc through it, and to print bitcode.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use super::Llc;
use crate::process::{self, Command, Limits, into_text, quote};

/// The passes that a RUN line may ask for. None of them reads or writes a file, or starts a program.
const PASSES: &str = "
    default lto thinlto lto-pre-link thinlto-pre-link module cgscc function loop loop-mssa devirt repeat
    require invalidate verify adce aggressive-instcombine always-inline argpromotion atomic-expand
    attributor bdce break-crit-edges codegenprepare consthoist constmerge coro-cleanup coro-early
    coro-elide coro-split correlated-propagation dce deadargelim debugify div-rem-pairs dse early-cse
    function-attrs functionattrs globaldce globalopt gvn indvars infer-address-spaces inferattrs inline
    instcombine instnamer instsimplify interleaved-access ipsccp jump-threading lcssa licm
    load-store-vectorizer loop-deletion loop-idiom loop-reduce loop-rotate loop-simplify loop-unroll
    loop-vectorize lower-expect lower-invoke lower-switch lowerinvoke lowerswitch mem2reg memcpyopt
    mergefunc mergeicmps mergereturn newgvn objc-arc objc-arc-contract partially-inline-libcalls
    reassociate reg2mem rewrite-statepoints-for-gc rpo-function-attrs scalarizer sccp
    separate-const-offset-from-gep simple-loop-unswitch simplifycfg sink slp-vectorizer sroa strip
    strip-dead-prototypes strip-debug tailcallelim vector-combine O0 O1 O2 O3 Os Oz";
/// Flags that take a value, after `=` or as the next word.
const VALUED: [&str; 9] = [
    "o",
    "p",
    "passes",
    "mtriple",
    "march",
    "mcpu",
    "mattr",
    "data-layout",
    "aa-pipeline",
];
/// Flags that change nothing in the IR.
const HARMLESS: [&str; 5] = ["S", "f", "verify-each", "disable-verify", "stats"];
/// The order in which a value's uses are listed decides ties in the code generator.
const KEEP_USE_ORDER: &str = "-preserve-ll-uselistorder";

/// What one opt command does to IR.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OptRun {
    flags: Vec<String>,
    writes_text: bool,
}

impl OptRun {
    /// The run, or a flag that is not known to be safe; then the inputs and the output.
    pub fn read(words: &[String]) -> (Result<Self, String>, Vec<String>, Option<String>) {
        let (mut run, mut refused, mut inputs, mut output) =
            (Self::default(), None, Vec::new(), None);
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let body = word.trim_start_matches('-');
            if body.len() == word.len() || body.is_empty() {
                inputs.push(word.clone());
                continue;
            }
            let (name, value) = match body.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None if VALUED.contains(&body) => (body, words.next().map(String::as_str)),
                None => (body, None),
            };
            let flag = value.map_or(format!("-{name}"), |value| format!("-{name}={value}"));
            let is_safe = match (name, value) {
                ("p" | "passes", Some(pipeline)) => names_safe_passes(pipeline),
                (_, Some(value)) => VALUED.contains(&name) && !value.contains('%'),
                (_, None) => names_safe_passes(name),
            };
            run.writes_text |= name == "S";
            match name {
                "o" => output = value.map(str::to_owned),
                _ if HARMLESS.contains(&name) => {}
                _ if is_safe => run.flags.push(flag),
                _ => refused = refused.or(Some(flag)),
            }
        }
        (refused.map_or(Ok(run), Err), inputs, output)
    }

    pub fn is_empty(&self) -> bool {
        self.flags.is_empty()
    }
}

impl fmt::Display for OptRun {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(
            &self
                .flags
                .iter()
                .map(|flag| quote(flag))
                .collect::<Vec<_>>()
                .join(" "),
        )
    }
}

fn names_safe_passes(pipeline: &str) -> bool {
    let without_options = |pass| str::split(pass, '<').next().unwrap_or_default();
    let mut names = pipeline.split([',', '(', ')']).map(without_options);
    names.all(|name| name.is_empty() || PASSES.split_whitespace().any(|safe| safe == name))
}

impl Llc {
    /// Another tool of the same LLVM: the one in llc's folder, else `NAME-MAJOR` on PATH.
    pub fn companion(&self, name: &str) -> Option<PathBuf> {
        let beside = self.real_path().map(|path| path.with_file_name(name));
        (beside.filter(|path| path.is_file()))
            .or_else(|| process::find_program(&format!("{name}-{}", self.version.major())))
    }

    /// `text` after the run, or why that cannot be had.
    pub fn optimize(&self, run: &OptRun, text: &str, limits: Limits) -> Result<String, String> {
        let opt = self.companion("opt").ok_or_else(|| {
            format!(
                "the RUN line needs opt, and there is none beside llc {}",
                self.version
            )
        })?;
        let command = Command::new(opt).args(&run.flags).arg("-S").stdin(text);
        // Bitcode would have kept the order.
        let command = command.args((!run.writes_text).then_some(KEEP_USE_ORDER));
        (command.output(limits).map(readable))
            .map_err(|cause| format!("the RUN line's opt fails: {cause}"))
    }

    /// A module as text that this llc compiles as its compiler would, or `None` if it has no opt.
    pub fn print_module(
        &self,
        module: &[u8],
        strips_debug_info: bool,
        is_optimized: bool,
        limits: Limits,
    ) -> Option<Result<String, String>> {
        let opt = self.companion("opt")?;
        let print = |passes: &[&str]| {
            let command = Command::new(&opt)
                .args(strips_debug_info.then_some("-strip-debug"))
                .args(["-disable-verify", "-S", KEEP_USE_ORDER])
                .args((!passes.is_empty()).then(|| format!("-passes={}", passes.join(","))));
            command.stdin(module).output(limits).map(readable)
        };
        Some(print(&[]).and_then(|text| {
            let needs_contraction = is_optimized
                && !self.dialect.pipeline.contracts_arc
                && text.contains("@llvm.objc.");
            let passes = [
                needs_contraction.then_some("objc-arc-contract"),
                refers_back_to_numbered_label(&text).then_some("instnamer"),
            ];
            match passes.into_iter().flatten().collect::<Vec<_>>()[..] {
                [] => Ok(text),
                ref passes => print(passes),
            }
        }))
    }
}

/// LLVM's parser forgets the numbers of a function's blocks at the end of the function.
fn refers_back_to_numbered_label(ir: &str) -> bool {
    let mut bodies = ir.split("\n}\n");
    let mut ended = HashSet::new();
    let is_forgotten = |address: &str, ended: &HashSet<&str>| {
        address.split_once(", %").is_some_and(|(function, label)| {
            ended.contains(function) && label.starts_with(|c: char| c.is_ascii_digit())
        })
    };
    bodies.any(|body| {
        let mut addresses = body.split("blockaddress(@").skip(1);
        let refers_back = addresses.any(|address| is_forgotten(address, &ended));
        let name = || {
            let (_, header) = body.rsplit_once("\ndefine ")?;
            header.split_once('@')?.1.split('(').next()
        };
        ended.extend(name());
        refers_back
    })
}

/// LLVM also prints the use order of constants and of inline assembly, and cannot always read that
/// back. Only that of a function's own values is kept.
pub fn readable(printed: Vec<u8>) -> String {
    let is_kept = |line: &&str| {
        let Some(order) = line.trim_start().strip_prefix("uselistorder") else {
            return true;
        };
        let value = order.rsplit_once(", {").unwrap_or_default().0;
        let is_local = match value.strip_suffix('"') {
            Some(quoted) => quoted
                .rsplit_once('"')
                .is_some_and(|(before, _)| before.ends_with('%')),
            None => value
                .rsplit(' ')
                .next()
                // `blockaddress(@f, %5)` is a constant.
                .is_some_and(|name| name.starts_with('%') && !name.ends_with(')')),
        };
        is_local && order.starts_with(' ')
    };
    into_text(printed)
        .split_inclusive('\n')
        .filter(is_kept)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_use_order_of_local_values_is_kept() {
        let kept = "  ret void\n  uselistorder i32 %a, { 1, 0 }\n  uselistorder label %\"a b\", { 1, 0 }\n";
        let others = "uselistorder ptr asm \"nop\", \"\", { 1, 0 }\nuselistorder ptr @f, { 1, 0 }\n\
                      uselistorder ptr blockaddress(@f, %5), { 1, 0 }\n\
                      uselistorder_bb @f, %b, { 1, 0 }\n  uselistorder %pair poison, { 1, 0 }\n";
        assert_eq!(readable(format!("{kept}{others}").into_bytes()), kept);
    }
}
