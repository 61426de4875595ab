//! The MIR reader and printer never panic.

#![no_main]

use regdiff::llc::Flags;
use regdiff::tables::{self, Llvm};
use regdiff_reimpl::text::{find_triple, parse_module, print_module};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let triple = find_triple(text).unwrap_or("x86_64-linux-gnu");
    let Ok(target) = tables::target(Llvm::Major(19), triple, &Flags::default(), &[]) else {
        return;
    };
    if let Ok(module) = parse_module(text, &target) {
        _ = parse_module(&print_module(&module, &target), &target);
    }
});
