//! The shape of a small call graph. It names no target: each [`Pick`] is looked up in the batch's
//! palette when the graph is written, so that every graph and every shrunk one is valid.

use quickcheck::{Arbitrary, Gen};

use crate::generate::dice::Dice;

/// An index into a list of any length. Zero picks the plainest entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Pick(pub u8);

impl Pick {
    pub fn of<T>(self, choices: &[T]) -> Option<&T> {
        choices.get(usize::from(self.0).checked_rem(choices.len())?)
    }

    /// The plainest entry, but for `chance` times in a hundred.
    fn unusual(g: &mut Gen, chance: usize) -> Self {
        Self(if g.percent(chance) {
            g.below(256) as u8
        } else {
            0
        })
    }

    fn some(g: &mut Gen, count: usize, chance: usize) -> Vec<Self> {
        (0..count).map(|_| Self::unusual(g, chance)).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::generate) struct Graph {
    pub(super) functions: Vec<Function>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Function {
    pub convention: Pick,
    pub linkage: Pick,
    pub attributes: Vec<Pick>,
    pub params: Vec<Pick>,
    pub result: Option<Pick>,
    pub twist: Twist,
    pub may_unwind: bool,
    pub says_norecurse: bool,
    /// None for a declaration.
    pub body: Option<Vec<Action>>,
    pub tail_call: Option<Call>,
}

/// What a signature has besides its types, where the convention allows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Twist {
    #[default]
    None,
    Variadic,
    ReturnsArgument,
    SwiftError,
    NoReturn,
    /// An interrupt handler, if nothing calls it.
    Handler,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Call {
    pub callee: usize,
    /// Decides which of the values at hand become the arguments.
    pub arguments: Pick,
    pub route: Route,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    Direct,
    Pointer,
    Invoke,
}

/// The values that an action makes stay live until the end of its list.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Action {
    Call(Call),
    Hold {
        ty: Pick,
        count: u8,
    },
    Clobber(Vec<Pick>),
    /// A value that inline assembly makes, and later wants, in one register.
    Pin(Pick),
    Local(Local),
    ReturnAddress,
    ThreadLocal,
    LibraryCall,
    /// The same few stores wherever it stands, for the outliner to find.
    Boilerplate,
    If(Vec<Action>),
    Loop(Vec<Action>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Local {
    Small,
    Large,
    /// To this many bytes.
    Aligned(u16),
    Dynamic,
    DynamicAligned,
}

impl Graph {
    pub fn definitions(&self) -> u64 {
        let defined = self
            .functions
            .iter()
            .filter(|function| function.body.is_some());
        defined.count() as u64
    }

    /// Makes declarations of the functions past the first `room` definitions.
    pub fn fit(mut self, room: u64) -> Self {
        let defined = self
            .functions
            .iter_mut()
            .filter(|function| function.body.is_some());
        for function in defined.skip(room as usize) {
            (function.body, function.tail_call) = (None, None);
        }
        self
    }
}

impl Function {
    pub fn calls(&self) -> Vec<&Call> {
        fn collect<'a>(actions: &'a [Action], calls: &mut Vec<&'a Call>) {
            for action in actions {
                match action {
                    Action::Call(call) => calls.push(call),
                    Action::If(inner) | Action::Loop(inner) => collect(inner, calls),
                    _ => {}
                }
            }
        }
        let mut calls = Vec::from_iter(&self.tail_call);
        collect(self.body.as_deref().unwrap_or_default(), &mut calls);
        calls
    }
}

impl Arbitrary for Graph {
    fn arbitrary(g: &mut Gen) -> Self {
        let count = g.between(2, 5);
        let functions = (0..count).map(|index| Place { index, count }.function(g));
        Self {
            functions: functions.collect(),
        }
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        Box::new(super::simplify::graphs(self).into_iter())
    }
}

/// Where a function stands in its graph. Calls mostly go to later functions.
#[derive(Clone, Copy)]
struct Place {
    index: usize,
    count: usize,
}

impl Place {
    fn function(self, g: &mut Gen) -> Function {
        let is_defined = self.index == 0 || g.percent(80);
        let most_params = g.weighted(&[(6, 2), (3, 8), (2, 14)]);
        let [params, attributes] = [most_params, 2].map(|most| g.between(0, most));
        let variety = g.pick(&[0, 40, 90]);
        let params = match g.percent(25) {
            true => vec![Pick::unusual(g, 100); params],
            false => Pick::some(g, params, variety),
        };
        Function {
            convention: Pick::unusual(g, 60),
            linkage: Pick::unusual(g, 80),
            attributes: Pick::some(g, attributes, 100),
            params,
            result: g.percent(50).then(|| Pick::unusual(g, variety)),
            twist: g.weighted(&[
                (30, Twist::None),
                (2, Twist::Variadic),
                (2, Twist::ReturnsArgument),
                (3, Twist::SwiftError),
                (1, Twist::NoReturn),
                (if self.index == 0 { 6 } else { 1 }, Twist::Handler),
            ]),
            may_unwind: g.percent(25),
            says_norecurse: g.percent(80),
            body: is_defined.then(|| self.actions(g, 0)),
            tail_call: self.call(g, false).filter(|_| is_defined && g.percent(25)),
        }
    }

    /// Only a call under a condition may recurse, so that the code can be run.
    fn call(self, g: &mut Gen, may_recurse: bool) -> Option<Call> {
        let first = if may_recurse && g.percent(20) {
            0
        } else {
            self.index + 1
        };
        (first < self.count).then(|| Call {
            callee: g.between(first, self.count - 1),
            arguments: Pick::unusual(g, 100),
            route: g.weighted(&[(12, Route::Direct), (1, Route::Pointer), (1, Route::Invoke)]),
        })
    }

    fn actions(self, g: &mut Gen, depth: usize) -> Vec<Action> {
        let count = g.between(usize::from(depth > 0), 5 - depth);
        (0..count).filter_map(|_| self.action(g, depth)).collect()
    }

    fn action(self, g: &mut Gen, depth: usize) -> Option<Action> {
        Some(match g.below(if depth < 2 { 100 } else { 90 }) {
            0..33 => Action::Call(self.call(g, depth > 0)?),
            33..53 => Action::Hold {
                ty: Pick::unusual(g, 50),
                count: g.weighted(&[(6, 1), (4, 3), (3, 8), (2, 16), (1, 32)]),
            },
            53..63 => {
                let count = g.pick(&[1, 2, 4, 24]);
                Action::Clobber(Pick::some(g, count, 100))
            }
            63..71 => Action::Pin(Pick::unusual(g, 100)),
            71..79 => {
                let aligned = Local::Aligned(g.pick(&[16, 32, 128, 4096]));
                Action::Local(g.weighted(&[
                    (2, Local::Small),
                    (2, Local::Large),
                    (3, aligned),
                    (2, Local::Dynamic),
                    (1, Local::DynamicAligned),
                ]))
            }
            79..82 => Action::ReturnAddress,
            82..84 => Action::ThreadLocal,
            84..86 => Action::LibraryCall,
            86..90 => Action::Boilerplate,
            90..97 => Action::If(self.actions(g, depth + 1)),
            _ => Action::Loop(self.actions(g, depth + 1)),
        })
    }
}
