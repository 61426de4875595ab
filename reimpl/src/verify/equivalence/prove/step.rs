//! Runs one step of one version: fills in its terms, and carries out its accesses and its writes.

use smallvec::SmallVec;

use super::{EARLIER, LATER, Run, Stop};
use crate::verify::lower::{Control, NodeId, Span};
use crate::verify::semantics::{Cell, Event, List, Op, Term, Wipe};

/// What a step's loads have read, and what stands for its event.
type Inputs<'i> = (&'i [Term], Option<Term>);

impl Run<'_> {
    /// Memory as a whole, where the earlier version stands.
    pub(super) fn memory(&self) -> Term {
        let entry = self.setting.terms.leaf(Op::Entry(Cell::Memory), 64);
        self.read(EARLIER, entry)
    }

    /// Gives memory a variable that no fact and no earlier part of this way mentions.
    pub(super) fn change_memory(&mut self) -> Term {
        self.turns += 1;
        let (terms, earlier) = (self.setting.terms, &mut self.sides[EARLIER]);
        let variable = Op::Variable {
            level: self.level,
            name: [earlier.last, self.turns],
            is_wild: false,
        };
        let [entry, memory] = [Op::Entry(Cell::Memory), variable].map(|it| terms.leaf(it, 64));
        earlier.state.write(entry, memory);
        memory
    }

    /// A term of the next step, in terms of the cut. `read` gives what each cell holds. With it
    /// comes any promise that the earlier version makes there.
    fn instance(
        &self,
        side: usize,
        template: Term,
        (loaded, event): Inputs,
        read: &mut dyn FnMut(Term) -> Term,
    ) -> (Term, Option<[Term; 2]>) {
        let (setting, terms, mut promise) = (self.setting, self.setting.terms, None);
        let is_placed = side == EARLIER && setting.layout.is_built;
        let replace = |term, arguments: &[Term]| match terms.op(term) {
            Op::Entry(_) => Some(read(term)),
            Op::Loaded(place) => loaded.get(usize::from(place)).copied(),
            op @ Op::Outcome(_) => Some(terms.build(op, &[event?], terms.bits(term))),
            Op::Address(_) | Op::Canary if side == EARLIER => {
                Some(setting.placement().fill(self.graph(side).scope, term))
            }
            Op::Either if side == EARLIER => {
                let is_open = terms.as_constant(arguments[1]).is_none();
                promise = is_open.then(|| [arguments[1], arguments[0]]);
                Some(arguments[0])
            }
            Op::Either if arguments[0] != arguments[1] => Some(terms.either_of(arguments)),
            _ if side == EARLIER || self.promised.is_empty() => None,
            _ => Some(terms.as_promised(terms.rebuild(term, arguments), &self.promised)),
        };
        let value = terms
            .rewriter(|_, it| it.is_open || is_placed && it.has_address, replace)
            .rewrite(template);
        (value, promise)
    }

    /// The same on the cells as they are, where the later version may forget some garbage.
    pub(super) fn evaluate(&mut self, side: usize, template: Term, inputs: Inputs) -> Term {
        let (terms, mut entries, mut cells) = (self.setting.terms, List::new(), List::new());
        let (value, promise) = self.instance(side, template, inputs, &mut |entry| {
            entries.push(entry);
            cells.push(self.read(side, entry));
            cells[cells.len() - 1]
        });
        self.promised.extend(promise);
        let is_moved = |(_, part): (u32, Term)| {
            let source = terms.op(terms.unsliced(part).0);
            matches!(source, Op::Entry(_) | Op::Loaded(_) | Op::Residue)
                || !terms.traits(part).is_open
        };
        let computes = || !terms.parts(template).all(is_moved);
        if side == EARLIER && terms.traits(value).is_wild && computes() {
            self.garbage.note(terms, value, &cells);
        } else if side == LATER && self.setting.forgets && self.garbage.is_around() && computes() {
            let again = |others: &[Term]| {
                let read = &mut |entry| match entries.iter().position(|&it| it == entry) {
                    Some(place) => others[place],
                    None => self.read(side, entry),
                };
                self.instance(side, template, inputs, read).0
            };
            let weaker = (self.garbage).forget(terms, self.setting.comparer, value, &cells, again);
            // The rest of a register that it writes a part of may hold another value.
            let is_kept = |&it: &(u32, Term)| terms.traits(it.1).is_open && is_moved(it);
            let keep = |all, (low, part)| {
                terms.insert(all, low, terms.slice(value, low, terms.bits(part)))
            };
            return terms.parts(template).filter(is_kept).fold(weaker, keep);
        }
        value
    }

    pub(super) fn perform(&mut self, side: usize, id: NodeId) -> Stop {
        let (graph, writes) = (self.graph(side), self.setting.versions[side].writes(id));
        let (terms, node, step) = (self.setting.terms, graph.node(id), &graph.node(id).step);
        terms.budget().spend(1);
        let mut loaded = List::new();
        for access in &step.loads {
            let key = self.evaluate(side, access.extent.key(), (&loaded, None));
            loaded.push(self.load(side, access, key));
        }
        // The later version's event has the results of the one at which the earlier waits.
        let outcome = step.event.as_ref().map(|_| match side {
            EARLIER => self.change_memory(),
            _ if self.sides[EARLIER].stop == Stop::Event => self.memory(),
            _ => terms.leaf(Op::Forgotten, 64),
        });
        let templates = writes.iter().map(|write| write.1);
        let values: SmallVec<[Term; 8]> = (templates.chain(step.uses().skip(step.loads.len())))
            .map(|it| self.evaluate(side, it, (&loaded, outcome)))
            .collect();
        let (written, used) = values.split_at(writes.len());
        let (stored, passed) = used.split_at(2 * step.stores.len());
        for ((access, _), pair) in step.stores.iter().zip(stored.chunks(2)) {
            self.store(side, access, [pair[0], pair[1]], written);
        }
        let (mut keeps, mut floor) = (step.keeps.as_ref(), node.releases);
        // A callee pops its arguments only when it has read them.
        for (span, is_lost) in &mut self.arguments {
            *is_lost |= outcome.is_none() && floor.is_some_and(|it| span.overlaps(Span::below(it)));
        }
        if let (Some(event), Some((&operation, reads))) = (&step.event, passed.split_last()) {
            let registers = event.reads.iter().map(|read| read.0);
            let reads = registers.zip(reads.iter().copied()).collect();
            self.sides[side].event = Some(Event { operation, reads });
            let machine = graph.scope.machine;
            if side == LATER && matches!(node.control, Control::Goto(_)) {
                self.uses_locals |= terms.traits(operation).has_address;
                if node.instr.is_some_and(|it| machine.is_call(it)) {
                    floor = self.pass_arguments();
                }
                if !machine.target.options.ipra() {
                    keeps = self.node(EARLIER).step.keeps.as_ref().or(keeps);
                }
            }
        }
        let wipe = Wipe {
            keeps: keeps.cloned(),
            floor,
            event: outcome,
        };
        let writes = writes.iter().zip(written).map(|(write, &it)| (write.0, it));
        self.sides[side].state.finish(wipe, writes);
        self.sides[side].next = graph.successors(id).next();
        outcome.map_or(Stop::Ready, |_| Stop::Event)
    }
}
