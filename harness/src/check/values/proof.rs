//! Finds each function of one snapshot in another, for the checker to compare.

use std::collections::HashMap;

use regdiff_reimpl::mir::Module;
use regdiff_reimpl::target::Target;
use regdiff_reimpl::verify::{Activity, Comparison, Kept, Reading};

use crate::verdict::Outcome;

pub struct Proof<'a> {
    comparison: Comparison<'a>,
    functions: Vec<Paired<'a>>,
    by_name: HashMap<&'a str, Paired<'a>>,
}

/// A function of the earlier snapshot.
#[derive(Clone, Copy)]
pub struct Paired<'a> {
    pub name: &'a str,
    /// Its place in each, if the later one has it.
    pub indices: Option<[usize; 2]>,
}

impl<'a> Proof<'a> {
    pub fn new(before: &'a Module, after: &'a Module, target: &'a Target) -> Self {
        // llc prints no name for `@0` and its like, but the IR has their numbers.
        let keys = |module: &'a Module| {
            module
                .functions
                .iter()
                .map(|function| &*module.ir_function(function).name)
        };
        let later: HashMap<&str, usize> = keys(after).zip(0..).collect();
        let functions: Vec<_> = (keys(before).zip(&before.functions).enumerate())
            .map(|(index, (key, function))| Paired {
                name: &function.name,
                indices: later.get(key).map(|&other| [index, other]),
            })
            .collect();
        Self {
            comparison: Comparison::new(before, after, target),
            by_name: functions
                .iter()
                .map(|&function| (function.name, function))
                .collect(),
            functions,
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = Paired<'a>> {
        self.functions.iter().copied()
    }

    /// `None` also for a function without a name, which cannot be told from others.
    pub fn function(&self, name: &str) -> Option<Paired<'a>> {
        self.by_name.get(name).copied().filter(|_| !name.is_empty())
    }

    pub fn unsupported(&self, function: Paired) -> Option<Outcome> {
        let reason = self.comparison.unsupported(function.indices?[0])?;
        Some(Outcome::unsupported(function.name, reason))
    }

    pub fn values(&self, function: Paired) -> Kept {
        self.read_as(function, Reading::Hardware)
    }

    pub fn read_as(&self, function: Paired, reading: Reading) -> Kept {
        match function.indices {
            Some(indices) => self.comparison.values(indices, reading),
            None => Kept::Unproved("the later version lacks this function".to_owned()),
        }
    }

    pub fn activity(&self, function: Paired) -> Activity {
        function
            .indices
            .map(|indices| self.comparison.activity(indices))
            .unwrap_or_default()
    }
}
