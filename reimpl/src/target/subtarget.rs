//! The CPU and features of one function.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::Target;
use super::dump::{Cpu, Feature};

pub struct Subtarget<'a> {
    cpu: &'a str,
    tune_cpu: Option<&'a str>,
    features: &'a [Feature],
    by_name: &'a FxHashMap<Box<str>, usize>,
    enabled: FixedBitSet,
}

impl<'a> Subtarget<'a> {
    /// `attribute` looks up one of the function's attributes. Its own CPU wins over `-mcpu`, and
    /// `-mattr` is applied after its own features.
    pub fn new(target: &'a Target, attribute: impl Fn(&str) -> Option<&'a str>) -> Self {
        let (dump, back_end) = (&target.tables.dump, target.triple.arch.back_end());
        let mut subtarget = Self {
            cpu: attribute("target-cpu")
                .or(target.options.get("mcpu"))
                .unwrap_or_default(),
            tune_cpu: attribute("tune-cpu"),
            features: &dump.features,
            by_name: &target.tables.features_by_name,
            enabled: FixedBitSet::with_capacity(dump.features.len()),
        };
        let find = |name: &str| dump.cpus.iter().find(|cpu| cpu.name == name);
        let cpu = find(if matches!(subtarget.cpu, "" | "generic") {
            back_end.default_cpu(target)
        } else {
            subtarget.cpu
        });
        let tuning = subtarget.tune_cpu.map_or(cpu, find);
        let implied = cpu.iter().flat_map(|cpu: &&Cpu| &cpu.implies);
        implied
            .chain(tuning.iter().flat_map(|cpu| &cpu.tuning_implies))
            .for_each(|&index| subtarget.enable(index));
        subtarget.apply(&back_end.implied_features(target, subtarget.cpu));
        let lists = attribute("target-features")
            .into_iter()
            .chain(target.options.all("mattr"));
        lists.for_each(|list| subtarget.apply(list));
        subtarget.apply(back_end.forced_features(target));
        subtarget
    }

    /// Empty when none was named.
    pub fn cpu(&self) -> &'a str {
        self.cpu
    }

    pub fn tune_cpu(&self) -> Option<&'a str> {
        self.tune_cpu
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.index(name).is_some_and(|index| self.enabled[index])
    }

    pub fn features(&self) -> impl Iterator<Item = &'a str> {
        self.enabled
            .ones()
            .map(|index| self.features[index].name.as_str())
    }

    fn index(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    fn apply(&mut self, list: &str) {
        for item in list.split(',') {
            match self.index(item.trim_start_matches(['+', '-'])) {
                Some(index) if item.starts_with('-') => self.disable(index),
                Some(index) => self.enable(index),
                None => {}
            }
        }
    }

    fn enable(&mut self, index: usize) {
        if !self.enabled.put(index) {
            self.features[index]
                .implies
                .iter()
                .for_each(|&implied| self.enable(implied));
        }
    }

    fn disable(&mut self, index: usize) {
        // What is off has no dependent that is on.
        if !self.enabled[index] {
            return;
        }
        self.enabled.remove(index);
        for (dependent, feature) in self.features.iter().enumerate() {
            if self.enabled[dependent] && feature.implies.contains(&index) {
                self.disable(dependent);
            }
        }
    }
}

impl Target {
    /// The name of every feature that the back end has.
    pub(crate) fn feature_names(&self) -> impl Iterator<Item = &str> {
        let features = self.tables.dump.features.iter();
        features.map(|feature| feature.name.as_str())
    }
}
