//! Turns one instruction's step into nodes: its predicate, its branch and its exit.

use super::blocks::{BlockBuilder, Located};
use super::targets::block_operand;
use super::{Control, Label, Node, NodeId, Purpose, locate};
use crate::mir::ObjectKind;
use crate::verify::semantics::{
    Access, Area, Cell, Framing, Kind, Lifter, Note, Op, Pseudo, Step, Term, Terms, Writes,
};

impl<'v> BlockBuilder<'_, 'v> {
    pub(super) fn instruction(&mut self, at: Located<'v>, next: Control) -> Control {
        let scope = self.scope();
        if let (Some(runtime), Kind::FuncletReturn) = (self.runtime, scope.machine.kind(at.instr)) {
            return self.leave_funclet(runtime, at);
        }
        let mut step = Lifter::new(scope, at.instr, at.known).lift();
        self.graph.immediates_fit &= step.misfit(at.instr).is_none();
        match self.overrun(&step) {
            Some(ObjectKind::SpillSlot) => step.obstacle = Some("stores outside its spill slot"),
            // The program is undefined from there on.
            Some(ObjectKind::Default) if scope.is_earlier => {
                self.reached.extend(self.successors().map(|it| it.0));
                return Control::End;
            }
            _ => {}
        }
        if self.strays_from_funclet(at) {
            step.obstacle = Some("runs on another stack than its funclet's");
        }
        self.leave_out_shadow_stack(&mut step);
        self.name_realigned_source(at, &mut step);
        // A check of the callee's type comes before the call.
        let is_checked = at.instr.annotation("cfi-type").is_some() && step.event.is_some();
        let check = step.stores.pop_if(|_| is_checked).map(|store| Step {
            loads: step.loads.clone(),
            stores: vec![store],
            ..Step::default()
        });
        let control = self.link(at, step, next);
        match check {
            Some(check) => Control::Goto(self.push_node(at, check, control)),
            None => control,
        }
    }

    pub(super) fn push_node(&mut self, at: Located<'v>, step: Step, control: Control) -> NodeId {
        let (scope, Located { top, after, .. }) = (self.scope(), at);
        let both = top.zip(after).filter(|(top, after)| top.0 == after.0);
        let raised = both.filter(|(top, after)| top < after);
        let red_zone = || scope.machine.abi.red_zone(&scope.signature);
        self.push(Node {
            instr: Some(at.instr),
            builds_frame: at.builds_frame,
            probes: self.addresses.probes.contains(&self.index),
            stack: both.map(|(top, after)| top.min(after)),
            top,
            releases: raised.map(|(_, (area, top))| (area, top.saturating_sub(red_zone()))),
            step,
            control,
            ..Node::default()
        })
    }

    pub(super) fn push_implied_fork(
        &mut self,
        at: Located<'v>,
        legs: Vec<(Label, NodeId)>,
    ) -> NodeId {
        let fork = self.push_node(at, Step::default(), Control::Fork { bits: 1, legs });
        let node = &mut self.graph.nodes[fork as usize];
        (node.purpose, node.builds_frame) = (Purpose::Implied, false);
        fork
    }

    /// A step and an implied fork, which lead to the first of `legs` if `test` holds.
    pub(super) fn push_test(&mut self, at: Located<'v>, test: Term, legs: [NodeId; 2]) -> NodeId {
        let (test, legs) = self.choice(test, legs);
        let at = Located {
            after: at.top,
            ..at
        };
        let fork = self.push_implied_fork(at, legs);
        let step = Step {
            writes: [(Cell::Test, test)].into_iter().collect(),
            ..Step::default()
        };
        self.push_node(at, step, Control::Goto(fork))
    }

    fn choice(&self, test: Term, [taken, other]: [NodeId; 2]) -> (Term, Vec<(Label, NodeId)>) {
        let (test, truth) = self.scope().terms.positive(test);
        (
            test,
            vec![(Label::Test(truth), taken), (Label::Test(!truth), other)],
        )
    }

    pub(super) fn link(&mut self, at: Located<'v>, mut step: Step, next: Control) -> Control {
        let (machine, terms) = (self.scope().machine, self.scope().terms);
        let next = self.push_control(next);
        let (desc, leaves) = (
            machine.tables.desc(at.instr.opcode),
            step.notes.contains(&Note::Leaves),
        );
        let exits = (desc.is_return() || leaves) && step.event.is_some();
        let guard = step.guard.take();
        let tested = guard.as_ref().map(|it| it.test);
        let exit_test = step.condition.take_if(|_| exits);
        let control = match step.obstacle {
            Some(reason) => {
                self.reached.extend(self.successors().map(|it| it.0));
                Control::Stuck(reason)
            }
            None if exits => {
                let is_certain = (desc.is_barrier() || leaves)
                    && machine.isa.predicate(at.instr, machine.tables).is_none();
                match is_certain || guard.is_some() || exit_test.is_some() {
                    true => Control::End,
                    false => Control::Stuck("leaves on a condition that is not known"),
                }
            }
            None => self.branch(at, &mut step, next, guard.is_some()),
        };
        let only_computes = step.uses().next().is_none()
            && step.keeps.is_none()
            && !step
                .writes
                .iter()
                .any(|it| it.0 == Cell::Register(machine.stack_cell()))
            && matches!(control, Control::Goto(to) if to == next);
        if let Some(guard) = guard.as_ref().filter(|_| only_computes) {
            for (cell, value) in &mut step.writes {
                let given = guard.otherwise.iter().find(|write| write.0 == *cell);
                let old = terms.leaf(Op::Entry(*cell), terms.bits(*value));
                *value = choose_changed(
                    terms,
                    guard.test,
                    *value,
                    given.map_or(old, |write| write.1),
                );
            }
        }
        // A return that counts down does so either way.
        let counts = exit_test.is_some() && !machine.is_call(at.instr);
        let counted = if counts {
            std::mem::take(&mut step.writes)
        } else {
            Writes::new()
        };
        let update = step.update.take();
        let mut first = self.push_node(at, step, control);
        if let Some(update) = update {
            first = self.update(at, &update, first);
        }
        if let Some(test) = exit_test {
            first = self.push_test(at, test, [first, next]);
            self.graph.nodes[first as usize].step.writes.extend(counted);
            // It is a branch as good as any.
            self.graph.nodes[first as usize - 1].purpose = Purpose::Branch;
        } else if let Some(guard) = guard.filter(|_| !only_computes) {
            let skipped = self.push_writes(guard.otherwise, next);
            first = self.push_test(at, guard.test, [first, skipped]);
        }
        Control::Goto(
            tested
                .and_then(|it| self.unchain(at, it, first))
                .unwrap_or(first),
        )
    }

    /// Where a step that is no exit goes on. A fork's test joins its writes.
    fn branch(
        &mut self,
        at: Located<'v>,
        step: &mut Step,
        next: NodeId,
        is_guarded: bool,
    ) -> Control {
        let (machine, terms, instr) = (self.scope().machine, self.scope().terms, at.instr);
        let desc = machine.tables.desc(instr.opcode);
        let (condition, destination, skips_one) =
            (step.condition, step.destination, step.skips_one);
        let mut fork = |this: &mut Self, test: Option<Term>, legs| {
            step.writes.extend(test.map(|test| (Cell::Test, test)));
            let bits = test.map_or(0, |test| terms.bits(test));
            let fork = this.push_node(at, Step::default(), Control::Fork { bits, legs });
            Control::Goto(fork)
        };
        if machine.pseudo(instr) == Some(Pseudo::AsmGoto) {
            let mut legs = self.labels_of(instr);
            for leg in &mut legs {
                leg.1 = self.skipping(at.place + 1, leg.1);
            }
            legs.push((Label::Returns, next));
            return fork(self, None, legs);
        }
        if !desc.is_branch() || desc.is_call() {
            return Control::Goto(next);
        }
        let target = block_operand(instr);
        // A branch to the next instruction serves only to order what follows.
        if !desc.is_terminator() && target.is_none() && condition.or(destination).is_none() {
            return Control::Goto(next);
        }
        let taken = match skips_one {
            true => Some(self.push_control(self.after_next.clone())),
            false => target.and_then(|number| self.edge_to_number(number)),
        };
        match (taken, condition) {
            (Some(taken), Some(test)) => {
                let (test, legs) = self.choice(test, [taken, next]);
                fork(self, Some(test), legs)
            }
            (Some(taken), None) if desc.is_barrier() || is_guarded => Control::Goto(taken),
            (Some(_), None) => Control::Stuck("branches on a condition that is not known"),
            // It does not run unless the condition holds.
            (None, Some(_)) if destination.is_some() => Control::Stuck("jumps on a condition"),
            (None, _) => match destination.and_then(|it| self.far_target(at, it)) {
                Some(check) => Control::Goto(check),
                None => {
                    let (test, legs) = (destination.or(condition), self.computed_targets());
                    fork(self, test.map(|it| terms.zero_extend(it, 64)), legs)
                }
            },
        }
    }

    /// The register from which a prologue takes its realigned stack pointer may go on to serve as a base.
    fn name_realigned_source(&self, at: Located, step: &mut Step) {
        let (scope, terms) = (self.scope(), self.scope().terms);
        if let (Some((area @ Area::Realigned(_), offset)), &[(cell, value)], None) =
            (at.after, &step.writes[..], &step.guard)
            && at.top.is_none_or(|top| top.0 != area)
            && cell == Cell::Register(scope.machine.stack_cell())
            && let Op::Entry(source) = terms.op(value)
        {
            step.writes.push((
                source,
                terms.resize(scope.address(area, offset), terms.bits(value)),
            ));
        }
    }

    /// The shadow call stack holds only return addresses, which are left to `preserved`.
    fn leave_out_shadow_stack(&self, step: &mut Step) {
        let (scope, terms) = (self.scope(), self.scope().terms);
        let is_shadow = |access: &Access| {
            let base = terms.op(terms.unoffset(access.extent.key()).0);
            let mut stacks = scope.machine.shadow_stacks.iter();
            stacks.any(|&reg| base == Op::Entry(Cell::Register(reg)))
        };
        let link = Cell::Register(scope.machine.link_cell());
        if scope.framing != Framing::Built || !scope.signature.has_attribute("shadowcallstack") {
            return;
        }
        step.stores
            .retain(|store| !is_shadow(&store.0) || terms.op(store.1) != Op::Entry(link));
        if let ([load], Some(write)) = (
            &step.loads[..],
            step.writes.iter_mut().find(|it| it.0 == link),
        ) && is_shadow(load)
        {
            write.1 = terms.undefined(terms.bits(write.1));
            step.loads.clear();
        }
    }

    /// The kind of a stack object that a step stores outside of.
    fn overrun(&self, step: &Step) -> Option<ObjectKind> {
        let scope = self.scope();
        step.stores.iter().find_map(|(access, _)| {
            let span = locate(scope, access, access.extent.key()).1?;
            let object = scope.object_in(span.area)?;
            let is_sized = object.size > 0
                && (object.stack_id.is_none() || object.kind == ObjectKind::SpillSlot);
            let is_outside = span.start < 0 || span.end as u64 > scope.bytes(object);
            (is_sized && is_outside).then_some(object.kind)
        })
    }
}

/// What a write leaves of its register, such as the other half of a pair, stays outside the choice.
fn choose_changed(terms: &Terms, test: Term, new: Term, old: Term) -> Term {
    let is_kept = |&(low, part): &(u32, Term)| terms.slice(old, low, terms.bits(part)) == part;
    let changed = Vec::from_iter(terms.parts(new).filter(|it| !is_kept(it)));
    let (Some(&(low, _)), Some(&(top, last))) = (changed.first(), changed.last()) else {
        return old;
    };
    let [new, was] = [new, old].map(|it| terms.slice(it, low, top + terms.bits(last) - low));
    terms.insert(old, low, terms.choose(test, new, was))
}
