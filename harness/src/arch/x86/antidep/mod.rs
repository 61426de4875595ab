//! The generator `antidep`: x86 MIR from after register allocation, in which the anti-dependence
//! breaker has much to rename.

mod flow;
mod lower;
mod palette;
mod plan;
mod surroundings;
mod write;

use quickcheck::Gen;
use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::mir::{Function, Ir, IrFunction};
use regdiff_reimpl::model::hooks::frame_registers;
use regdiff_reimpl::reg::{PhysReg, RegSet};
use regdiff_reimpl::target::{Arch, MaskId, Options, Subtarget, Target, Triple, embedded_majors};

use crate::generate::dice::Dice;
use crate::generate::{Generator, Kind};
use crate::llc::{Flags, Pass, Request};
use crate::verdict::CheckName;
use palette::Palette;
use plan::{Plan, Twist};

const TRIPLES: &[(usize, &str)] = &[
    (8, "i386-linux-gnu"),
    (7, "x86_64-linux-gnu"),
    (4, "x86_64-pc-windows-msvc"),
    (1, "x86_64-linux-gnux32"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Feature {
    /// Registers other than the stack pointer in addresses.
    Addresses,
    Assembly,
    /// Accesses that are volatile, atomic or to an unknown place.
    Barriers,
    Boundaries,
    Bundles,
    Calls,
    CustomMasks,
    DeadFlags,
    DebugValues,
    EarlyClobbers,
    ExoticOpcodes,
    /// Saved registers, and frame and base pointers.
    Frames,
    ImplicitOperands,
    /// Embedded IR, for pointers and calling conventions.
    Ir,
    /// `KILL` and `IMPLICIT_DEF`.
    Markers,
    Slots,
    Undef,
}

/// With the percentage of batches that have each.
const FEATURES: &[(usize, Feature)] = &[
    (50, Feature::Addresses),
    (30, Feature::Assembly),
    (40, Feature::Barriers),
    (30, Feature::Boundaries),
    (20, Feature::Bundles),
    (60, Feature::Calls),
    (50, Feature::CustomMasks),
    (80, Feature::DeadFlags),
    (30, Feature::DebugValues),
    (20, Feature::EarlyClobbers),
    (30, Feature::ExoticOpcodes),
    (40, Feature::Frames),
    (60, Feature::ImplicitOperands),
    (20, Feature::Ir),
    (40, Feature::Markers),
    (30, Feature::Slots),
    (70, Feature::Undef),
];

pub(super) struct AntiDep {
    target: Target,
    features: Vec<Feature>,
    palette: Palette,
    masks: Vec<MaskId>,
    stack_pointer: PhysReg,
    /// Those that are reserved whatever the frame.
    reserved: RegSet,
}

impl AntiDep {
    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    fn allows(&self, twist: Twist) -> bool {
        match twist {
            Twist::None | Twist::Same => true,
            Twist::Undef => self.has(Feature::Undef),
            Twist::Widen | Twist::ImplicitUse | Twist::ImplicitDef => {
                self.has(Feature::ImplicitOperands)
            }
            Twist::UndefWiden => self.allows(Twist::Undef) && self.allows(Twist::Widen),
            Twist::EarlyClobber => self.has(Feature::EarlyClobbers),
            Twist::FrameSetup => self.has(Feature::Boundaries),
            Twist::Bundled => self.has(Feature::Bundles),
        }
    }
}

impl Kind {
    pub(crate) const ANTIDEP: Self = Self::of::<AntiDep>("antidep", "renames");
}

impl Generator for AntiDep {
    type Unit = Plan;

    const EXTENSION: &str = "mir";
    const BATCH: u64 = 1000;

    fn flags(g: &mut Gen, dialect: &Dialect, given: &Flags) -> Vec<String> {
        let mut triple = given.triple(g.weighted(TRIPLES));
        let major = dialect
            .major
            .min(embedded_majors().last().copied().unwrap_or_default());
        let has_64_bits = |cpu: &str| {
            let target = Target::new(major, &triple, Options::from_iter([("mcpu", cpu)]));
            target.is_ok_and(|target| Subtarget::new(&target, |_| None).has_feature("64bit"))
        };
        let is_64_bit = Triple::parse(&triple).is_ok_and(|triple| triple.is_64_bit());
        let target = Target::new(major, &triple, Options::default()).ok();
        let schedule = target
            .as_ref()
            .and_then(|target| target.tables.schedule().ok());
        let mut families = schedule
            .map(|schedule| schedule.cpus_by_model())
            .unwrap_or_default();
        families
            .iter_mut()
            .for_each(|(_, cpus)| cpus.retain(|cpu| !is_64_bit || has_64_bits(cpu)));
        let by_default = g.percent(80);
        families.retain(|(runs_breaker, cpus)| *runs_breaker == by_default && !cpus.is_empty());
        let cpu = match given.value("mcpu") {
            None if !families.is_empty() => Some(g.pick(&families).1).map(|cpus| g.pick(&cpus)),
            named => named,
        };
        if cpu.is_some_and(|cpu| !has_64_bits(cpu)) {
            triple = TRIPLES[0].1.to_owned();
        }
        let mut words = Vec::from_iter(
            Some(format!("-mtriple={triple}")).filter(|_| given.value("march").is_none()),
        );
        words.extend(cpu.map(|cpu| format!("-mcpu={cpu}")));
        let has_apx = target
            .as_ref()
            .is_some_and(|target| target.tables.reg("r16").is_some());
        words.extend((is_64_bit && has_apx && g.percent(5)).then(|| "-mattr=+egpr".to_owned()));
        let mut request = Request::run_pass(Pass::POST_RA_SCHEDULER);
        if !by_default || given.value("mcpu").is_some() {
            request = request.critical_breaker();
        }
        words.extend(request.flags(&Flags::default(), dialect).words());
        words
    }

    fn new(g: &mut Gen, target: &Target) -> Result<Self, String> {
        let (tables, triple) = (&target.tables, &target.triple);
        let pointer = if triple.is_64_bit() && !triple.is_x32() {
            "rsp"
        } else {
            "esp"
        };
        let stack_pointer = (tables.reg(pointer).filter(|_| triple.arch == Arch::X86))
            .ok_or_else(|| format!("the antidep generator writes x86 code, not {}", triple.text))?;
        let mut features: Vec<Feature> = FEATURES
            .iter()
            .filter(|(chance, _)| g.percent(*chance))
            .map(|(_, feature)| *feature)
            .collect();
        if target.dialect.syntax.register_sigil != '$' {
            // External symbols had that sigil then.
            features.retain(|feature| ![Feature::Calls, Feature::Assembly].contains(feature));
        }
        let usual = if triple.is_64_bit() {
            ["csr_64", "csr_win64"]
        } else {
            ["csr_32", "csr_32_regcall"]
        };
        let all: Vec<MaskId> = tables.masks().map(|(id, ..)| id).collect();
        let masks = usual
            .iter()
            .filter_map(|name| tables.mask(name))
            .chain([g.pick(&all)])
            .collect();
        let mut ir = Ir::default();
        ir.add_function(IrFunction::default());
        Ok(Self {
            palette: Palette::new(g, target, features.contains(&Feature::ExoticOpcodes)),
            reserved: frame_registers::reserved(&ir, &Function::default(), target),
            target: target.clone(),
            features,
            masks,
            stack_pointer,
        })
    }

    fn checks(&self) -> Vec<CheckName> {
        vec![CheckName::Antidep, CheckName::Renames]
    }

    fn write(&self, units: &[(&str, &Plan)]) -> String {
        let (mut ir, mut functions) = (String::new(), String::new());
        let mut needs_ir = false;
        for (name, plan) in units {
            let body = self.body(plan);
            let frame = if self.has(Feature::Frames) {
                plan.frame
            } else {
                0
            };
            if self.has(Feature::Ir) {
                self.write_ir(&mut ir, name, frame, &body);
                needs_ir |= frame != 0 || body.contains("%ir.") || body.contains("@g");
            }
            functions.extend(["---\nname: ", name, "\ntracksRegLiveness: true\n"]);
            self.write_frame(&mut functions, frame, &body);
            functions.extend(["body: |\n", &body, "...\n"]);
        }
        let global = if functions.contains("@g") {
            "  @g = global [64 x i8] zeroinitializer\n"
        } else {
            ""
        };
        match needs_ir {
            true => format!("--- |\n{global}{ir}...\n{functions}"),
            false => functions,
        }
    }
}
