//! Quirks of llc's command line and pass pipeline.

/// Words of IR and MIR, each with the first major that reads it by default.
const INTRODUCED: &[(&str, u32)] = &[
    ("$", 7),
    ("aarch64_vector_pcs", 8),
    ("immarg", 9),
    ("nofree", 9),
    ("nosync", 9),
    ("vscale", 9),
    ("willreturn", 9),
    ("tailcc", 10),
    ("noundef", 11),
    ("mustprogress", 12),
    ("poison", 12),
    ("swifttailcc", 13),
    ("ptr", 15),
    ("nocallback", 15),
    ("memory(", 16),
    ("nofpclass(", 17),
    ("dead_on_unwind", 18),
    ("disjoint", 18),
    ("nneg", 18),
    ("#dbg_", 19),
    ("inbounds nuw", 19),
    ("trunc nuw", 19),
    ("trunc nsw", 19),
    ("initializes(", 19),
    ("range(", 19),
    ("preserve_nonecc", 19),
    ("riscv_vector_cc", 19),
    ("samesign", 20),
    ("captures(", 21),
    ("dead_on_return", 21),
    ("nocreateundeforpoison", 22),
    ("dead_on_return(", 23),
    ("target_mem:", 23),
    ("framePointerPolicy", 23),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PipelineQuirks {
    /// `RegUsageInfoCollector` can be named in `-stop-after` and `-run-pass`.
    pub collector_has_name: bool,
    /// An internal error aborts. Before, it exited with status 1, as a refusal of the input does.
    pub fatal_errors_abort: bool,
    /// llc lowers Objective-C's reference counting itself. Before, clang and lld added that pass.
    pub contracts_arc: bool,
    /// The argument name of the register coalescer.
    pub coalescer: &'static str,
    /// Words that only a later LLVM reads, each with the major that brought it.
    pub later_syntax: &'static [(&'static str, u32)],
}

impl PipelineQuirks {
    pub(super) fn of(major: u32) -> Self {
        Self {
            collector_has_name: major >= 7,
            fatal_errors_abort: major >= 11,
            contracts_arc: major >= 20,
            coalescer: if major >= 17 {
                "register-coalescer"
            } else {
                "simple-register-coalescing"
            },
            later_syntax: &INTRODUCED[INTRODUCED.partition_point(|&(_, since)| since <= major)..],
        }
    }
}
