//! 32-bit ARM and Thumb.

mod abi;
pub(super) mod ehabi;
mod encoder;
pub(super) mod isa;
pub(super) mod model;
pub(super) mod quirks;

use crate::target::{BackEnd, Target, Triple};

pub(super) struct Arm;

impl BackEnd for Arm {
    fn register_bits(&self, spelling: &str) -> Option<u32> {
        let starts = |prefix| spelling.starts_with(prefix);
        (["arm", "thumb", "xscale"].into_iter().any(starts) && !starts("arm64")).then_some(32)
    }

    fn default_cpu(&self, target: &Target) -> &'static str {
        let triple = &target.triple;
        match triple.is_darwin() {
            true if triple.arch_name().ends_with("v7s") => "swift",
            true if triple.arch_name().ends_with("v7k") => "cortex-a7",
            _ => "generic",
        }
    }

    fn implied_features(&self, target: &Target, cpu: &str) -> String {
        let triple = &target.triple;
        let mode = (triple.is_thumb() || triple.is_windows()).then_some("thumb-mode,+v4t");
        let version = version_feature(target).filter(|_| matches!(cpu, "" | "generic"));
        let features = mode.into_iter().chain(version);
        features
            .map(|name| format!("+{name}"))
            .collect::<Vec<_>>()
            .join(",")
    }
}

/// The feature is spelt `armv7-m` where the triple says `thumbv7m`.
fn version_feature(target: &Target) -> Option<&str> {
    let (_, version) = target.triple.arch_name().split_once('v')?;
    let version = match version.trim_end_matches("eb") {
        "5" => "5t",
        "5e" => "5te",
        "6l" | "6hl" => "6k",
        "7l" | "7hl" => "7",
        version => version,
    };
    target.feature_names().find(|feature| {
        let name = feature
            .strip_prefix("armv")
            .map(|name| name.replace('-', ""));
        name.is_some_and(|name| name == version || name.strip_suffix('a') == Some(version))
    })
}

impl Triple {
    pub fn is_thumb(&self) -> bool {
        self.arch_name().starts_with("thumb")
    }
}
