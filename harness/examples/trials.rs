//! Runs a folder of cases under `cargo test`. In a project of your own, save this as
//! `tests/registers.rs` and add to `Cargo.toml`:
//!
//! ```toml
//! [[test]]
//! name = "registers"
//! harness = false
//! ```

fn main() -> std::process::ExitCode {
    regdiff::Trials::new("examples/cases").run()
}
