//! How much of real code has a meaning that the processor confirmed.

use std::collections::{BTreeMap, BTreeSet};

use regdiff_reimpl::mir::Instr;
use regdiff_reimpl::target::{Target, Triple};
use regdiff_reimpl::text::parse_printed;

use crate::bench::{Bench, LLC, options};
use crate::corpus::{Share, Source};
use crate::tally::Tally;

const GOAL: usize = 95;
const LISTED: usize = 25;

/// Counts the final code of the files that are for this platform and this llc.
pub fn state(bench: &Bench, sources: &[Source], tally: &Tally) {
    let kind = |triple: &Triple| (triple.arch, triple.is_64_bit(), triple.has("thumb"));
    let is_ours = |source: &&Source| {
        kind(&Triple::parse(&source.triple).unwrap()) == kind(&bench.target.triple)
            && source.name.contains(&format!("/{}/", LLC.version.major()))
    };
    let confirmed: BTreeSet<&str> = tally.confirmed().collect();
    let (mut share, mut missing) = (Share::default(), BTreeMap::<String, usize>::new());
    for source in sources.iter().filter(is_ours) {
        let flags = || source.flags.iter().map(String::as_str);
        let triple = format!("-mtriple={}", source.triple);
        // That pass is in no pipeline, so every pass runs.
        let all = flags().chain([&*triple, "-stop-after=machineinstr-printer"]);
        let llc = duct::cmd(LLC.path.as_os_str(), all)
            .stdin_bytes(&*source.ir)
            .stderr_null();
        let target = Target::new(LLC.version.major(), &source.triple, options(flags())).unwrap();
        let module = parse_printed(&llc.read().unwrap(), &target).unwrap();
        let instrs = module.functions.iter().flat_map(|it| it.instrs());
        for instr in instrs.filter(|instr| is_counted(bench, instr)) {
            let name = bench.name_of(instr);
            share.count(confirmed.contains(name));
            if !confirmed.contains(name) {
                *missing.entry(name.to_owned()).or_default() += 1;
            }
        }
    }
    let (name, Share(hits, all)) = (bench.platform.name, share);
    if all == 0 {
        return println!("{name}: the corpus has no code for it");
    }
    let mut missing: Vec<_> = missing.into_iter().collect();
    missing.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let listed = missing.iter().take(LISTED);
    let listed: Vec<_> = listed.map(|(name, n)| format!("{name} {n}")).collect();
    println!(
        "{name}: {:.1}% of {all} instructions are confirmed. Not confirmed: {}",
        100.0 * hits as f64 / all as f64,
        listed.join(", ")
    );
    assert!(
        share.reaches(GOAL),
        "{name}: less than {GOAL}% is confirmed"
    );
}

/// Whether it is code on scalar integers, and no call or return.
fn is_counted(bench: &Bench, instr: &Instr) -> bool {
    let (tables, meanings) = (&bench.target.tables, bench.meanings);
    let desc = tables.desc(instr.opcode);
    let is_vector = |name: &str| {
        let (stem, _) = name
            .split_once(|c: char| c.is_ascii_digit())
            .unwrap_or_default();
        bench.platform.vectors.split(' ').any(|it| it == stem)
    };
    let mut lanes = instr.regs().flat_map(|it| meanings.lanes(it.reg));
    !desc.is_call()
        && !desc.is_return()
        && !meanings.is_generic(instr.opcode)
        && !meanings.has_no_bytes(instr)
        && !lanes.any(|lane| is_vector(tables.reg_name(lane.whole)))
}
