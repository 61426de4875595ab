//! The generator `calls`: call graphs in IR, which vary everything that decides which registers a
//! function saves and a call preserves.

mod body;
pub(super) mod flags;
mod graph;
pub(super) mod palette;
mod signature;
mod simplify;

use std::fmt::Write;

use quickcheck::{Arbitrary, Gen};
use regdiff_reimpl::dialect::Dialect;
use regdiff_reimpl::target::Target;

use super::Generator;
use super::dice::Dice;
use crate::llc::Flags;
use crate::verdict::CheckName;
use graph::{Action, Graph, Route};
use palette::Palette;
use signature::Signature;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Feature {
    Assembly,
    Boilerplate,
    Exceptions,
    LibraryCalls,
    Locals,
    Pointers,
    ReturnAddress,
    TailCalls,
    ThreadLocals,
    Twists,
}

/// With the percentage of batches that have each.
const FEATURES: &[(usize, Feature)] = &[
    (60, Feature::Assembly),
    (40, Feature::Boilerplate),
    (30, Feature::Exceptions),
    (30, Feature::LibraryCalls),
    (60, Feature::Locals),
    (50, Feature::Pointers),
    (40, Feature::ReturnAddress),
    (70, Feature::TailCalls),
    (30, Feature::ThreadLocals),
    (50, Feature::Twists),
];

pub(super) struct Calls {
    target: Target,
    features: Vec<Feature>,
    palette: Palette,
}

impl Calls {
    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    fn allows(&self, action: &Action) -> bool {
        self.has(match action {
            Action::Clobber(_) | Action::Pin(_) => Feature::Assembly,
            Action::Local(_) => Feature::Locals,
            Action::ReturnAddress => Feature::ReturnAddress,
            Action::ThreadLocal => Feature::ThreadLocals,
            Action::LibraryCall => Feature::LibraryCalls,
            Action::Boilerplate => Feature::Boilerplate,
            _ => return true,
        })
    }

    fn route(&self, wanted: Route) -> Route {
        match wanted {
            Route::Pointer if self.has(Feature::Pointers) => wanted,
            // Windows wants funclets in place of landing pads.
            Route::Invoke if self.has(Feature::Exceptions) && !self.target.triple.is_coff() => {
                wanted
            }
            _ => Route::Direct,
        }
    }

    fn pointer_to(&self, ty: &str) -> String {
        match self.target.dialect.syntax.opaque_pointers {
            true => "ptr".to_owned(),
            false => format!("{ty}*"),
        }
    }

    /// The global that all loads and stores go to, as an operand.
    fn memory(&self, ty: &str) -> String {
        match self.target.dialect.syntax.opaque_pointers {
            true => "ptr @g".to_owned(),
            false => format!("{ty}* bitcast ([256 x i8]* @g to {ty}*)"),
        }
    }
}

impl Generator for Calls {
    type Unit = Graph;

    const EXTENSION: &str = "ll";
    const BATCH: u64 = 120;

    fn flags(g: &mut Gen, dialect: &Dialect, given: &Flags) -> Vec<String> {
        flags::draw(g, dialect, given)
    }

    fn new(g: &mut Gen, target: &Target) -> Result<Self, String> {
        let features = FEATURES.iter().filter(|(chance, _)| g.percent(*chance));
        Ok(Self {
            features: features.map(|(_, feature)| *feature).collect(),
            palette: Palette::new(g, target),
            target: target.clone(),
        })
    }

    fn checks(&self) -> Vec<CheckName> {
        use CheckName::{Callmask, Csr, Preserved, Regmask, Regusage, Waste};
        let with_ipra = self.target.options.ipra().then_some(Regusage);
        let always = [Regmask, Csr, Preserved, Callmask, Waste];
        always.into_iter().chain(with_ipra).collect()
    }

    fn unit(&self, g: &mut Gen, room: u64) -> Graph {
        Graph::arbitrary(g).fit(room)
    }

    fn functions(graph: &Graph) -> u64 {
        graph.definitions()
    }

    fn write(&self, units: &[(&str, &Graph)]) -> String {
        let mut text = String::new();
        for (name, graph) in units {
            let signatures = Signature::all(self, name, graph);
            for (function, own) in graph.functions.iter().zip(&signatures) {
                let _ = match &function.body {
                    Some(_) => write!(text, "{}", body::write(self, function, own, &signatures)),
                    None if own.is_called => writeln!(text, "declare {}", own.heading(false)),
                    None => Ok(()),
                };
            }
        }
        let address = self.pointer_to("i8");
        let declarations = [
            ("@g", "@g = external global [256 x i8], align 64".to_owned()),
            ("@tls", "@tls = external thread_local global i32".to_owned()),
            ("@personality", "declare i32 @personality(...)".to_owned()),
            (
                "@llvm.returnaddress",
                format!("declare {address} @llvm.returnaddress(i32)"),
            ),
        ];
        let used = declarations.iter().filter(|(name, _)| text.contains(name));
        used.map(|(_, line)| format!("{line}\n"))
            .collect::<String>()
            + &text
    }
}
