//! What an llc does otherwise than its base, with like changes counted together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::llc::Version;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    pub base: Version,
    /// The functions that both compiled.
    pub compared: u64,
    /// Those of them that have other instructions.
    pub other_code: u64,
    /// By a description that names no function.
    pub kinds: BTreeMap<String, Change>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub aspect: Aspect,
    pub functions: u64,
    /// The case and the name of the first of them.
    pub example: Option<(String, String)>,
    /// The least and the most by which a size has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<[u64; 2]>,
}

/// In the order of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Aspect {
    NotCompared,
    Mask,
    SavedRegisters,
    Clobbers,
    FrameSize,
    Unwind,
    Expectation,
}

impl Changes {
    pub fn against(base: &Version) -> Self {
        Self {
            base: base.clone(),
            compared: 0,
            other_code: 0,
            kinds: BTreeMap::new(),
        }
    }

    pub fn note(&mut self, description: &str, change: &Change) {
        let Some(known) = self.kinds.get_mut(description) else {
            self.kinds.insert(description.to_owned(), change.clone());
            return;
        };
        known.functions += change.functions;
        known.example = known.example.take().or_else(|| change.example.clone());
        if let (Some([least, most]), Some([low, high])) = (&mut known.bytes, change.bytes) {
            (*least, *most) = (low.min(*least), high.max(*most));
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.compared += other.compared;
        self.other_code += other.other_code;
        for (description, change) in &other.kinds {
            self.note(description, change);
        }
    }
}

impl Change {
    /// In one function, or in none.
    pub fn new(aspect: Aspect, case: &str, function: Option<&str>) -> Self {
        Self {
            aspect,
            functions: function.is_some().into(),
            example: function.map(|name| (case.to_owned(), name.to_owned())),
            bytes: None,
        }
    }
}
