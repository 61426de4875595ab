//! One platform, with its llc's tables and the meanings of its instructions.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regdiff::llc::Llc;
use regdiff_reimpl::mir::Instr;
use regdiff_reimpl::reg::{PhysReg, RegSet};
use regdiff_reimpl::target::{OperandClasses, Options, Target};
use regdiff_reimpl::text::parse_module;
use regdiff_reimpl::verify::meanings::{Meanings, Terms};

use crate::layout::{Layout, Spot};
use crate::platforms::Platform;

pub static LLC: LazyLock<Llc> = LazyLock::new(|| {
    let name = std::env::var("LLC").unwrap_or("22".to_owned());
    let found = regdiff::llc::select(&[name]).unwrap_or_else(|error| panic!("{error}"));
    found[0].clone()
});

pub struct Bench<'a> {
    pub platform: &'a Platform,
    pub target: &'a Target,
    pub meanings: &'a Meanings<'a>,
    pub classes: OperandClasses<'a>,
    pub layout: Layout<'a>,
    /// The registers that have bits in each word of the image.
    pub owners: BTreeMap<u32, Vec<(PhysReg, Spot)>>,
    /// What may be drawn, by class.
    pub members: Vec<Vec<PhysReg>>,
    pub undrawn: RegSet,
    pub status: RegSet,
}

pub fn options<'f>(flags: impl IntoIterator<Item = &'f str>) -> Options {
    let names = flags.into_iter().map(|flag| &flag[1..]);
    (names.map(|name| name.split_once('=').unwrap_or((name, "")))).collect()
}

impl<'a> Bench<'a> {
    pub fn with<T>(platform: &Platform, work: impl FnOnce(&Bench) -> T) -> T {
        let options = options(platform.flags.iter().copied());
        let target = &Target::new(LLC.version.major(), platform.triple, options).unwrap();
        let module = parse_module("---\nname: f\nbody: |\n  bb.0:\n...\n", target).unwrap();
        let subtarget = module.ir_function(&module.functions[0]).subtarget(target);
        Meanings::within(&module, target, |meanings| {
            let wholes = |names: &str| {
                let regs = names.split(' ').filter_map(|name| target.tables.reg(name));
                let lanes = regs.flat_map(|reg| meanings.lanes(reg));
                lanes.map(|lane| lane.whole).collect()
            };
            let mut bench = Bench {
                platform,
                target,
                meanings,
                classes: OperandClasses::new(target, &subtarget),
                layout: Layout::new(target, meanings),
                owners: BTreeMap::new(),
                members: Vec::new(),
                undrawn: wholes(platform.undrawn),
                status: wholes(platform.status),
            };
            (platform.layout)(&mut bench.layout);
            for (&whole, pieces) in &bench.layout.pieces {
                for spot in pieces.iter().map(|piece| piece.spot) {
                    (bench.owners.entry(spot.word).or_default()).push((whole, spot));
                }
            }
            let classes = target.tables.classes();
            bench.members = classes.map(|(_, class)| bench.drawable(class)).collect();
            work(&bench)
        })
    }

    pub fn terms(&self) -> &'a Terms {
        self.meanings.terms()
    }

    pub fn name_of(&self, instr: &Instr) -> &str {
        self.target.tables.opcode_name(instr.opcode)
    }
}
