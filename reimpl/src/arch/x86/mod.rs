//! x86, 32 and 64 bits.

mod abi;
pub(super) mod compact;
mod encoder;
pub(super) mod isa;
pub(super) mod model;
pub mod quirks;
pub(super) mod windows;

use crate::target::{Arch, BackEnd, NarrowAddresses, Subtarget, Target, Triple};
use quirks::Quirks;

pub(super) struct X86;

impl BackEnd for X86 {
    fn register_bits(&self, spelling: &str) -> Option<u32> {
        match spelling {
            "i386" | "i486" | "i586" | "i686" | "i786" | "i886" | "i986" => Some(32),
            "x86_64" | "x86_64h" | "amd64" => Some(64),
            _ => None,
        }
    }

    fn narrows_pointers(&self, triple: &Triple) -> bool {
        triple.is_x32()
    }

    fn narrow_addresses(&self, target: &Target) -> Option<NarrowAddresses> {
        if !target.triple.is_x32() {
            return None;
        }
        let classes = || target.tables.classes();
        let named = |name| Some(classes().find(|(_, class)| class.name == name)?.0);
        Some(NarrowAddresses {
            plain_base: named("gr32")?,
            base: named("low32_addr_access")?,
            limited_index: named("gr32_norex2_nosp"),
        })
    }

    fn limits_encodings(&self, subtarget: &Subtarget) -> bool {
        subtarget.has_feature("egpr")
    }

    fn implied_features(&self, target: &Target, _cpu: &str) -> String {
        match target.triple.is_64_bit() {
            true => "+sse2".to_owned(),
            false => String::new(),
        }
    }

    fn forced_features(&self, target: &Target) -> &'static str {
        match !target.triple.is_64_bit() && Quirks::of(target).apx_needs_64_bits {
            true => "-egpr,-push2pop2,-ppx,-ndd",
            false => "",
        }
    }

    fn runs_breaker(&self) -> bool {
        true
    }
}

impl Triple {
    pub fn is_x32(&self) -> bool {
        self.arch == Arch::X86 && self.is_64_bit() && (self.has("gnux32") || self.has("muslx32"))
    }
}
