//! The CPU and features of one function.

use fixedbitset::FixedBitSet;

use super::dump::{Cpu, Feature};
use super::{Arch, Target};

pub struct Subtarget<'a> {
    cpu: &'a str,
    tune_cpu: Option<&'a str>,
    features: &'a [Feature],
    enabled: FixedBitSet,
}

impl<'a> Subtarget<'a> {
    /// `attribute` looks up one of the function's attributes. Its own CPU wins over `-mcpu`, and
    /// `-mattr` is applied after its own features.
    pub fn new(target: &'a Target, attribute: impl Fn(&str) -> Option<&'a str>) -> Self {
        let dump = &target.tables.dump;
        let mut subtarget = Self {
            cpu: attribute("target-cpu")
                .or(target.options.get("mcpu"))
                .unwrap_or_default(),
            tune_cpu: attribute("tune-cpu"),
            features: &dump.features,
            enabled: FixedBitSet::with_capacity(dump.features.len()),
        };
        let find = |name: &str| dump.cpus.iter().find(|cpu| cpu.name == name);
        let cpu = find(if matches!(subtarget.cpu, "" | "generic") {
            default_cpu(target)
        } else {
            subtarget.cpu
        });
        let tuning = subtarget.tune_cpu.map_or(cpu, find);
        let implied = cpu.iter().flat_map(|cpu: &&Cpu| &cpu.implies);
        implied
            .chain(tuning.iter().flat_map(|cpu| &cpu.tuning_implies))
            .for_each(|&index| subtarget.enable(index));
        subtarget.apply(&triple_features(target, subtarget.cpu));
        let lists = attribute("target-features")
            .into_iter()
            .chain(target.options.all("mattr"));
        lists.for_each(|list| subtarget.apply(list));
        let is_i386 = target.triple.arch == Arch::X86 && !target.triple.is_64_bit();
        if is_i386 && target.dialect.convention.apx_needs_64_bits {
            subtarget.apply("-egpr,-push2pop2,-ppx,-ndd");
        }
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
        self.features
            .binary_search_by(|feature| feature.name.as_str().cmp(name))
            .ok()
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

fn default_cpu(target: &Target) -> &'static str {
    let triple = &target.triple;
    match (triple.arch, triple.is_64_bit()) {
        (Arch::PowerPc, true) if triple.is_little_endian() => "ppc64le",
        (Arch::PowerPc, true) if target.dialect.convention.powerpc_default_cpu_follows_triple => {
            "ppc64"
        }
        (Arch::PowerPc, false) if triple.arch_name() == "powerpcspe" => "e500",
        (Arch::Arm, _) if triple.is_darwin() && triple.arch_name().ends_with("v7s") => "swift",
        (Arch::Arm, _) if triple.is_darwin() && triple.arch_name().ends_with("v7k") => "cortex-a7",
        (Arch::RiscV, true) => "generic-rv64",
        (Arch::RiscV, false) => "generic-rv32",
        _ => "generic",
    }
}

fn triple_features(target: &Target, cpu: &str) -> String {
    let triple = &target.triple;
    match triple.arch {
        Arch::X86 if triple.is_64_bit() => "+sse2".to_owned(),
        Arch::Arm => {
            let mut list = String::from(if triple.is_thumb() || triple.is_windows() {
                "+thumb-mode,+v4t"
            } else {
                ""
            });
            // The architecture's feature is spelt `armv7-m` where the triple says `thumbv7m`.
            let version = triple.arch_name().split_once('v').map(|(_, version)| {
                match version.trim_end_matches("eb") {
                    "5" => "5t",
                    "5e" => "5te",
                    "6l" | "6hl" => "6k",
                    "7l" | "7hl" => "7",
                    version => version,
                }
            });
            if let Some(version) = version.filter(|_| matches!(cpu, "" | "generic")) {
                let spelt = |feature: &&Feature| {
                    let name = feature
                        .name
                        .strip_prefix("armv")
                        .map(|name| name.replace('-', ""));
                    name.is_some_and(|name| {
                        name == version || name.strip_suffix('a') == Some(version)
                    })
                };
                list.extend(
                    target
                        .tables
                        .dump
                        .features
                        .iter()
                        .find(spelt)
                        .map(|feature| format!(",+{}", feature.name)),
                );
            }
            list
        }
        _ => String::new(),
    }
}
