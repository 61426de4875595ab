//! Directives and RUN lines never cause a panic, and give llc nothing that names a file.

#![no_main]

use regdiff::input::case::Case;
use regdiff::llc::Flags;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let read =
        Case::from_text("a.ll", text).and_then(|case| case.configurations(true, &Flags::default()));
    for configuration in read.unwrap_or_default() {
        for (name, _) in configuration.flags.iter() {
            assert!(
                !["o", "load"].contains(&name)
                    && !name.contains("file")
                    && !name.contains("plugin")
            );
        }
        assert!(
            configuration
                .flags
                .words()
                .all(|word| word.starts_with('-'))
        );
        _ = configuration.flags.triple("x86_64");
    }
});
