//! Works out a function's signature in IR. It leaves out whatever the function's convention or its
//! place in the graph forbids.

use super::graph::{Function, Graph, Twist};
use super::{Calls, Feature};
use crate::generate::repertoire::Repertoire;

/// Attributes that a call through a pointer has to repeat.
const OF_THE_CONVENTION: &[&str] = &["no_caller_saved", "no_callee_saved"];

pub(super) struct Signature {
    pub name: String,
    pub convention: &'static str,
    pub params: Vec<&'static str>,
    pub result: &'static str,
    pub twist: Twist,
    pub is_called: bool,
    linkage: &'static str,
    attributes: Vec<&'static str>,
    /// The type of the `swifterror` parameter.
    pub error_pointer: String,
}

impl Signature {
    pub fn all(calls: &Calls, name: &str, graph: &Graph) -> Vec<Self> {
        let mut edges = Vec::new();
        for (caller, function) in graph.functions.iter().enumerate() {
            let skipped =
                usize::from(function.tail_call.is_some() && !calls.has(Feature::TailCalls));
            let made = function.calls().into_iter().skip(skipped);
            edges.extend(made.map(|call| (caller, call.callee)));
        }
        let of_function = |(index, function)| {
            let mut own = Self::new(calls, format!("@{name}_{index}"), function);
            own.is_called = edges.iter().any(|&(_, callee)| callee == index);
            // Under IPRA llc compiles only the local functions that it can reach.
            let is_reached = edges
                .iter()
                .any(|&(caller, callee)| callee == index && caller < index);
            if own.linkage == "internal" && !is_reached || function.body.is_none() {
                own.linkage = "";
            }
            let may_recurse = edges
                .iter()
                .any(|&(caller, callee)| (callee..=caller).contains(&index));
            own.attributes
                .extend((function.says_norecurse && !may_recurse).then_some("norecurse"));
            let may_interrupt = own.twist == Twist::Handler && !own.is_called;
            if let Some(handler) = function
                .convention
                .of(&calls.palette.handlers)
                .filter(|_| may_interrupt)
            {
                (own.convention, own.params, own.result) =
                    (handler.convention, handler.params.to_vec(), "void");
                own.attributes
                    .retain(|attribute| topic(attribute) != "convention");
                own.attributes.push(handler.attributes);
            }
            // A section follows the attributes.
            own.attributes
                .sort_by_key(|attribute| attribute.starts_with("section"));
            own
        };
        graph
            .functions
            .iter()
            .enumerate()
            .map(of_function)
            .collect()
    }

    fn new(calls: &Calls, name: String, function: &Function) -> Self {
        let palette = &calls.palette;
        let word = |pick: super::graph::Pick, list: &[&'static str]| {
            pick.of(list).copied().unwrap_or_default()
        };
        let convention = word(function.convention, &palette.conventions);
        let mut params: Vec<_> = function
            .params
            .iter()
            .map(|&ty| word(ty, &palette.types))
            .collect();
        let mut result = function
            .result
            .map_or("void", |ty| word(ty, &palette.types));
        if convention == "cxx_fast_tlscc" {
            // It is made for accessors of thread-local variables.
            (params, result) = (Vec::new(), palette.types[0]);
        }
        let repertoire = Repertoire::of(calls.target.triple.arch);
        let is_scalable = params
            .iter()
            .chain([&result])
            .any(|ty| ty.contains("vscale"));
        let convention = if is_scalable && convention != repertoire.scalable_convention {
            ""
        } else {
            convention
        };
        let twist = match function.twist {
            _ if !calls.has(Feature::Twists) => Twist::None,
            Twist::Variadic if !convention.is_empty() || is_scalable => Twist::None,
            Twist::SwiftError if convention != "swiftcc" => Twist::None,
            Twist::ReturnsArgument if params.is_empty() => Twist::None,
            twist => twist,
        };
        if twist == Twist::ReturnsArgument {
            result = params[0];
        }
        let mut attributes: Vec<&str> = Vec::new();
        for attribute in function
            .attributes
            .iter()
            .map(|&pick| word(pick, &palette.attributes))
        {
            if !attribute.is_empty()
                && !attributes
                    .iter()
                    .any(|other| topic(other) == topic(attribute))
            {
                attributes.push(attribute);
            }
        }
        if !convention.is_empty() && repertoire.attributes_replace_conventions {
            attributes.retain(|attribute| topic(attribute) != "convention");
        }
        attributes.extend((!function.may_unwind).then_some("nounwind"));
        attributes.extend((twist == Twist::NoReturn).then_some("noreturn"));
        Self {
            name,
            convention,
            params,
            result,
            twist,
            is_called: false,
            linkage: word(function.linkage, &palette.linkages),
            attributes,
            error_pointer: calls.pointer_to("i8*"),
        }
    }

    /// What follows `define` or `declare`.
    pub fn heading(&self, names_params: bool) -> String {
        let name = |index| {
            if names_params {
                format!(" %a{index}")
            } else {
                String::new()
            }
        };
        let mut params = self.arguments(name, &name(self.params.len()));
        params.extend((self.twist == Twist::Variadic).then(|| "...".to_owned()));
        let named = format!("{}({})", self.name, params.join(", "));
        let words = [self.linkage, self.convention, self.result, &named];
        let words = words.into_iter().chain(self.attributes.iter().copied());
        words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Each parameter's type and attribute, followed by its `value`.
    pub fn arguments(&self, mut value: impl FnMut(usize) -> String, error: &str) -> Vec<String> {
        let typed = self.params.iter().enumerate().map(|(index, ty)| {
            let is_returned = index == 0 && self.twist == Twist::ReturnsArgument;
            format!(
                "{ty}{}{}",
                if is_returned { " returned" } else { "" },
                value(index)
            )
        });
        let error = (self.twist == Twist::SwiftError)
            .then(|| format!("{} swifterror{error}", self.error_pointer));
        typed.chain(error).collect()
    }

    pub fn function_type(&self) -> String {
        let last = match self.twist {
            Twist::Variadic => Some("..."),
            Twist::SwiftError => Some(self.error_pointer.as_str()),
            _ => None,
        };
        let params: Vec<&str> = self.params.iter().copied().chain(last).collect();
        format!("{} ({})", self.result, params.join(", "))
    }

    pub fn attributes_of_the_convention(&self) -> impl Iterator<Item = &str> {
        self.attributes
            .iter()
            .copied()
            .filter(|attribute| topic(attribute) == "convention")
    }
}

/// Two attributes of one topic contradict each other.
fn topic(attribute: &str) -> &str {
    match attribute.split('=').next().unwrap_or_default() {
        name if name.contains("opt") => "optimization",
        name if OF_THE_CONVENTION.iter().any(|part| name.contains(part)) => "convention",
        name => name,
    }
}
