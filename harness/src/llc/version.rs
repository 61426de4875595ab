//! An LLVM version, as `llc --version` states it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Ordered from old to new.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Version {
    numbers: [u32; 3],
    /// With any suffix, as in `23.0.0git`.
    text: String,
}

impl Version {
    pub fn major(&self) -> u32 {
        self.numbers[0]
    }

    /// Tells a second or third build of one release from the first, as in `23.0.0git#2`.
    pub(super) fn numbered(&self, build: usize) -> Self {
        Self {
            text: format!("{}#{build}", self.release()),
            ..*self
        }
    }

    /// As llc states it.
    pub fn release(&self) -> &str {
        self.text.split('#').next().unwrap_or_default()
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut parts = text
            .split(|c: char| !c.is_ascii_digit())
            .map(|part| part.parse().ok());
        let major = parts
            .next()
            .flatten()
            .ok_or_else(|| format!("`{text}` is not a version"))?;
        let mut next = || parts.next().flatten().unwrap_or(0);
        Ok(Self {
            numbers: [major, next(), next()],
            text,
        })
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.text
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.text)
    }
}
