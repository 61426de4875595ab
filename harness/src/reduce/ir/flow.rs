//! Drops blocks and edges. Each path that is left stands for one that was there, so a definition that
//! stays still dominates its uses.

use std::collections::{HashMap, HashSet, VecDeque};

use super::values::{edit_bodies, replace_uses};
use super::{Block, Function, Module, syntax};
use crate::reduce::search::Sites;
use crate::reduce::words::{self, between, covering, inside, list, pieces, span, splice};

/// The terminators whose edges can be moved.
const BRANCHES: &[&str] = &["br", "switch", "invoke"];

/// For an edge that skips blocks, the last block that it skips.
type Detours = HashMap<(String, String), String>;

impl Block {
    fn terminator(&self) -> &str {
        self.instrs.last().map_or("", String::as_str)
    }

    fn successors(&self) -> Vec<&str> {
        syntax::successors(self.terminator())
    }

    fn can_be_redirected(&self) -> bool {
        BRANCHES.contains(&syntax::opcode(self.terminator()))
    }

    fn is_pad(&self) -> bool {
        self.instrs.iter().any(|instr| syntax::is_pad(instr))
    }
}

fn plain_return(function: &Function) -> String {
    match syntax::first_type(&function.before_name) {
        "void" => "ret void".to_owned(),
        kind => format!("ret {kind} {}", syntax::zero(kind)),
    }
}

/// Leaves a function nothing but a return.
pub fn empty_bodies(module: &mut Module, sites: &mut Sites) {
    for function in module.definitions().filter(|_| sites.pick()) {
        function.blocks.truncate(1);
        function.blocks[0].instrs = vec![plain_return(function)];
    }
}

/// An edge into a dropped block goes on to the nearest block that stays.
pub fn drop_blocks(module: &mut Module, sites: &mut Sites) {
    edit_bodies(module, |function| {
        let old = function.blocks.clone();
        let fixed = old.iter().filter(|block| !block.can_be_redirected());
        let pinned: HashSet<&str> = fixed.flat_map(Block::successors).collect();
        let dropped: HashSet<&str> = (old[1..].iter().rev())
            .map(|block| block.label.as_str())
            .filter(|label| !pinned.contains(label) && sites.pick())
            .collect();
        if dropped.is_empty() {
            return;
        }
        let by_label = old.iter().map(|it| (it.label.as_str(), it)).collect();
        let exit = plain_return(function);
        let mut detours = Detours::new();
        (function.blocks).retain(|block| !dropped.contains(block.label.as_str()));
        for block in &mut function.blocks {
            let from = block.label.clone();
            redirect(block, &exit, |target| {
                if !dropped.contains(target) {
                    return Some(target.to_owned());
                }
                let (last, kept) = way_out(target, &by_label, &dropped)?;
                detours.insert((from.clone(), kept.to_owned()), last.to_owned());
                Some(kept.to_owned())
            });
        }
        mend(function, &detours);
    });
}

/// The first edge that leaves the dropped blocks, from `start` on.
fn way_out<'a>(
    start: &str,
    blocks: &HashMap<&str, &'a Block>,
    dropped: &HashSet<&str>,
) -> Option<(&'a str, &'a str)> {
    let mut queue = VecDeque::from([*blocks.get(start).filter(|block| !block.is_pad())?]);
    let mut seen = HashSet::new();
    while let Some(block) = queue.pop_front() {
        for label in block.successors() {
            match blocks.get(label).filter(|next| !next.is_pad()) {
                Some(_) if !dropped.contains(label) => return Some((&block.label, label)),
                Some(next) if seen.insert(label) => queue.push_back(next),
                _ => {}
            }
        }
    }
    None
}

pub fn drop_edges(module: &mut Module, sites: &mut Sites) {
    edit_bodies(module, |function| {
        let exit = plain_return(function);
        let mut changed = false;
        for block in function.blocks.iter_mut().rev() {
            redirect(block, &exit, |target| {
                let is_dropped = sites.pick();
                changed |= is_dropped;
                (!is_dropped).then(|| target.to_owned())
            });
        }
        if changed {
            mend(function, &Detours::new());
        }
    });
}

/// Moves or drops each edge out of the block. With none left, the block ends in `exit`.
fn redirect(block: &mut Block, exit: &str, mut target: impl FnMut(&str) -> Option<String>) {
    if !block.can_be_redirected() {
        return;
    }
    let old = block.terminator().to_owned();
    let labels = syntax::successors(&old);
    let targets: Vec<Option<String>> = labels.iter().map(|label| target(label)).collect();
    let kept: Vec<&String> = targets.iter().flatten().collect();
    let jump =
        |label: Option<&String>| label.map_or(exit.to_owned(), |it| format!("br label {it}"));
    let pieces = pieces(&old);
    let is_whole = kept.len() == labels.len();
    block.instrs.pop();
    match syntax::opcode(&old) {
        "invoke" if !is_whole => {
            let end = pieces.iter().rfind(|&&piece| piece == "to");
            let call = &old[..end.map_or(old.len(), |end| span(&old, end).start)];
            let call = splice(call, [(syntax::opcode(call), "call".to_owned())]);
            let next = jump(targets.first().and_then(Option::as_ref));
            block.instrs.extend([call.trim_end().to_owned(), next]);
        }
        _ if kept.iter().all(|label| *label == kept[0]) => {
            block.instrs.push(jump(kept.first().copied()));
        }
        "switch" if !is_whole => {
            let table = pieces.iter().rfind(|piece| piece.starts_with('['));
            let table = inside(table.unwrap_or(&"[]"));
            let cases = words::pieces(table);
            // Each case reads `TYPE VALUE , label NAME`.
            let cases = cases.chunks_exact(5).zip(&targets[1..]);
            let cases = cases.filter_map(|(case, label)| {
                let value = between(table, case[0], case[1]);
                Some(format!(" {value}, label {}", label.as_ref()?))
            });
            let (head, cases) = (list(&old)[0], cases.collect::<String>());
            let default = kept[0];
            (block.instrs).push(format!("{head}, label {default} [{cases} ]"));
        }
        _ => {
            let moves = labels.into_iter().zip(kept.into_iter().cloned());
            block.instrs.push(splice(&old, moves));
        }
    }
}

/// The source of each edge into a block.
fn predecessors(function: &Function) -> HashMap<String, Vec<String>> {
    let mut sources: HashMap<String, Vec<String>> = HashMap::new();
    for block in &function.blocks {
        for label in block.successors() {
            let known = sources.entry(label.to_owned()).or_default();
            known.push(block.label.clone());
        }
    }
    sources
}

/// Each value of a `phi` with the block that it comes from, and the text that lists them.
fn incoming(phi: &str) -> (Vec<(&str, &str)>, &str) {
    let pieces = pieces(syntax::right_side(phi));
    let [_, _, rest] = syntax::around_type(&pieces);
    let entries = rest.iter().filter(|piece| piece.starts_with('['));
    let pairs = entries.filter_map(|entry| match list(inside(entry))[..] {
        [value, label] => Some((value, label)),
        _ => None,
    });
    (pairs.collect(), covering(phi, rest))
}

fn is_phi(instr: &str) -> bool {
    syntax::opcode(instr) == "phi"
}

/// Drops the blocks that nothing reaches, and gives each `phi` a value for each edge.
fn mend(function: &mut Function, detours: &Detours) {
    let blocks = function.blocks.iter();
    let by_label: HashMap<&str, &Block> = blocks.map(|it| (it.label.as_str(), it)).collect();
    let mut reached = HashSet::new();
    let mut waiting = vec![function.blocks[0].label.as_str()];
    while let Some(label) = waiting.pop() {
        if let Some(block) = by_label.get(label)
            && reached.insert(label.to_owned())
        {
            waiting.extend(block.successors());
        }
    }
    (function.blocks).retain(|block| reached.contains(&block.label));
    let sources = predecessors(function);
    for Block { label, instrs } in &mut function.blocks {
        for phi in instrs.iter_mut().filter(|instr| is_phi(instr)) {
            let (values, listed) = incoming(phi);
            let value_from = |source: &str| values.iter().find(|pair| pair.1 == source);
            let entry = |source: &String| {
                let detour = || value_from(detours.get(&(source.clone(), label.clone()))?);
                let value = value_from(source).or_else(detour);
                format!("[ {}, {source} ]", value.map_or("undef", |pair| pair.0))
            };
            let entries: Vec<_> = sources
                .get(label)
                .into_iter()
                .flatten()
                .map(entry)
                .collect();
            *phi = splice(phi, [(listed, entries.join(", "))]);
        }
    }
}

/// Appends a block to the only one that jumps to it.
pub fn merge_blocks(module: &mut Module, sites: &mut Sites) {
    for function in module.definitions() {
        let jumpers = function.blocks.iter().filter(|block| {
            syntax::opcode(block.terminator()) == "br" && block.successors().len() == 1
        });
        let sources = predecessors(function);
        let chosen: Vec<String> = jumpers
            .map(|block| (block.label.as_str(), block.successors()[0]))
            .filter(|(from, to)| from != to && sources[*to].len() == 1 && sites.pick())
            .map(|(_, to)| to.to_owned())
            .collect();
        for label in chosen {
            merge(function, &label);
        }
    }
}

fn merge(function: &mut Function, label: &str) -> Option<()> {
    let blocks = &mut function.blocks;
    let index = blocks.iter().position(|block| block.label == label)?;
    let source = blocks.iter().position(|it| it.successors() == [label])?;
    if source == index {
        return None;
    }
    let moved = std::mem::take(&mut blocks[index].instrs).into_iter();
    let (phis, rest): (Vec<_>, Vec<_>) = moved.partition(|instr| is_phi(instr));
    blocks[source].instrs.pop();
    blocks[source].instrs.extend(rest);
    let source = blocks[source].label.clone();
    blocks.remove(index);
    replace_uses(function, label, &source);
    for phi in &phis {
        replace_uses(function, syntax::result(phi)?, incoming(phi).0.first()?.0);
    }
    Some(())
}
