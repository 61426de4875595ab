//! Holds the personality routine's tables against the MIR: each call has to lead to the pads that the MIR gives it.

mod routes;

use std::collections::BTreeMap;
use std::ops::Range;

use super::invokes::{Invokes, Throw};
use super::judge::Findings;
use super::shipped::Passage;
use crate::mir::Instr;
use crate::mir::ir::{Linkage, Pad};
use crate::objects::Image;
use crate::verify::calls::Caller;
use crate::verify::emitted::Whereabouts;
use crate::verify::fault::Rule;
use crate::verify::semantics::Kind;
use crate::verify::unwind::{CallSites, Scopes, States};

/// A cause, and the text of a fault.
type Wrong = (&'static str, String);

enum Data<'i> {
    CallSites(CallSites<'i>),
    States(States),
    Scopes(Scopes),
}

struct PadCheck<'p, 'a> {
    caller: &'p Caller<'p, 'a>,
    image: &'p Image,
    whereabouts: &'p Whereabouts,
    invokes: Invokes<'p, 'a>,
    personality: &'a str,
    has_funclets: bool,
}

/// Fails with the reason why this function's handlers are not judged.
pub fn judge(
    caller: &Caller,
    (image, whereabouts): (&Image, &Whereabouts),
    passages: &[Passage],
    findings: &mut Findings,
) -> Result<(), &'static str> {
    // Without a routine, nothing enters a pad.
    let Some(personality) = caller.ir.personality.as_deref().filter(|it| !it.is_empty()) else {
        return Ok(());
    };
    let has_funclets = (caller.ir.pads.values()).any(|it| !matches!(it, Pad::Landing { .. }));
    let is_of_windows = matches!(personality, "__CxxFrameHandler3" | "__C_specific_handler");
    let is_coff = caller.machine().target.triple.is_coff();
    if !caller.function.blocks.iter().any(|it| it.is_landing_pad())
        && (has_funclets || is_of_windows && is_coff)
    {
        return Ok(());
    } else if has_funclets != (is_of_windows && is_coff) {
        return Err("the tables of this personality routine are not read");
    } else if has_funclets && caller.callees.module.ir.module_flags.has("eh-asynch") {
        return Err("the states of asynchronous exceptions are not in the MIR");
    }
    let check = PadCheck {
        caller,
        image,
        whereabouts,
        invokes: Invokes::new(caller, has_funclets),
        personality,
        has_funclets,
    };
    let mut read = BTreeMap::new();
    for passage in passages {
        if let Err((cause, text)) = check.call(passage, &mut read) {
            let instr = check.invokes.instrs[passage.site];
            findings.add(caller, instr, (Rule::LandingPad, cause), || text);
        }
    }
    Ok(())
}

impl<'p> PadCheck<'p, '_> {
    /// `read` has the data of each entry that has been met.
    fn call(
        &self,
        passage: &Passage,
        read: &mut BTreeMap<u64, Result<Data<'p>, Wrong>>,
    ) -> Result<(), Wrong> {
        let (throw, funclet) = self.invokes.throws[passage.site];
        let pads = match throw {
            Throw::Never => return Ok(()),
            Throw::ToCaller if passage.handler.is_none_or(|it| it.data.is_none()) => return Ok(()),
            Throw::ToCaller => Vec::new(),
            Throw::Invoke(block) => self.invokes.pads_of(block),
        };
        // llc drops a pad that cannot be reached. An exception that leaves a cleanup ends the program.
        let is_in_cleanup = funclet > 0
            && self
                .invokes
                .purpose(funclet)
                .is_none_or(|it| *it == Pad::Cleanup);
        if is_in_cleanup || pads.is_empty() && throw != Throw::ToCaller {
            return Ok(());
        }
        let (entry, address) = (passage.listed.address, passage.address);
        if !pads.is_empty()
            && passage
                .listing
                .reader
                .skips_handler(entry, address, self.image)
        {
            let text = "the call returns into an epilogue, where an unwinder calls no handler";
            return Err(("epilogue", text.to_owned()));
        }
        match read
            .entry(entry)
            .or_insert_with(|| self.data(passage))
            .as_ref()
            .map_err(Wrong::clone)?
        {
            Data::CallSites(sites) => {
                // This routine steps back from the return address, whatever the unwinder does.
                let last = self.whereabouts.instrs[passage.site].end - 1;
                self.call_site(sites, last, &pads)
            }
            Data::Scopes(scopes) => self.chain(&scopes.destinations(address), pads, false),
            Data::States(states) => {
                let state = states.state(address);
                let wrong =
                    |text| Err(("state", format!("the call has the state {state}, {text}")));
                let handler = self.whereabouts.blocks[funclet].clone();
                match states.destinations(state) {
                    None => wrong("on which the maps of states and of try blocks disagree"),
                    Some(all) if funclet == 0 || !pads.is_empty() => {
                        self.chain(&all, pads, funclet > 0)
                    }
                    Some(_)
                        if handler
                            .into_iter()
                            .any(|it| states.leaves_handler(state, it)) =>
                    {
                        Ok(())
                    }
                    Some(_) => wrong("which is not that of the handler that it is in"),
                }
            }
        }
    }

    fn data(&self, passage: &Passage) -> Result<Data<'p>, Wrong> {
        let (image, name) = (self.image, self.personality);
        let wrong = |text: &str| {
            (
                "personality",
                format!("the entry of {} {text}", passage.listing.format.name()),
            )
        };
        let handler = passage
            .handler
            .filter(|it| self.names(it.routine, name, it.is_indirect));
        let handler = handler
            .ok_or_else(|| wrong(&format!("does not name the personality routine {name}")))?;
        let address = handler
            .data
            .ok_or_else(|| wrong("has no data for the personality routine"))?;
        let data = match name {
            _ if !self.has_funclets => {
                CallSites::read(address, passage.listed.range.start, image).map(Data::CallSites)
            }
            "__CxxFrameHandler3" => States::read(address, image).map(Data::States),
            _ => Scopes::read(address, image).map(Data::Scopes),
        };
        data.ok_or_else(|| wrong("has data that the personality routine cannot read"))
    }

    fn selects(&self, field: u64, name: Option<&str>, any: u64) -> bool {
        match name {
            Some(name) => [false, true].iter().any(|&it| self.names(field, name, it)),
            None => self.image.pointee(field).is_none() && self.image.number(field, 4) == Some(any),
        }
    }

    /// A private global has no symbol, so any address in the object may be its own.
    fn names(&self, field: u64, name: &str, is_indirect: bool) -> bool {
        let ir = &self.caller.callees.module.ir;
        let binding = (ir.function(name).map(|it| it.binding))
            .or_else(|| Some(ir.globals.get(name)?.binding));
        let is_private =
            binding.is_some_and(|it| it.linkage == Linkage::Private) || name.parse::<u32>().is_ok();
        let name = name.trim_start_matches('\u{1}');
        let is_it = |symbol: &str| symbol == name || symbol.strip_prefix('_') == Some(name);
        let symbols = self.image.symbols_behind(field, is_indirect);
        symbols.is_some_and(|all| is_private || all.into_iter().any(is_it))
    }

    fn among(&self, pads: &[usize], address: u64) -> Option<usize> {
        let mut pads = pads.iter().copied();
        pads.find(|&it| self.entrances(it).contains(&address))
    }

    /// From the start of its block to its label. A pad that starts a section has a `nop` between the two, since
    /// an offset of 0 means no pad.
    fn entrances(&self, pad: usize) -> Range<u64> {
        let (instrs, machine) = (
            &self.caller.function.blocks[pad].instrs,
            self.caller.machine(),
        );
        let is_label = |it: &Instr| machine.kind(it) == Kind::UnwindLabel && !self.has_funclets;
        let before = instrs.iter().position(is_label).unwrap_or(0);
        let bytes = &self.whereabouts.instrs[self.invokes.first_sites[pad]..][..before];
        let head = &self.whereabouts.blocks[pad];
        head.start..bytes.iter().map(|it| it.end + 1).fold(head.end, u64::max)
    }

    fn listed(&self, pads: &[usize]) -> String {
        let names = pads
            .iter()
            .map(|&it| format!("%bb.{}", self.caller.function.blocks[it].number));
        match pads {
            [] => "the caller".to_owned(),
            _ => Vec::from_iter(names).join(" and "),
        }
    }

    fn astray(&self, found: Option<u64>, pads: &[usize]) -> Wrong {
        let place = found.map_or("no landing pad".to_owned(), |address| {
            let (symbol, offset) = self.image.describe(address);
            format!("{symbol}{offset:+}")
        });
        let cause = if found.is_some() {
            "another pad"
        } else {
            "no pad"
        };
        (
            cause,
            format!(
                "the table sends an exception to {place}, but the MIR sends it to {}",
                self.listed(pads)
            ),
        )
    }
}
