//! The checker reports a changed operand exactly when it changes the flow of data. The judge of that
//! is an interpreter with a register file of its own, which runs both versions along every short path.

use quickcheck::{Arbitrary, Gen};
use regdiff_reimpl::verify::renames::RenameRule;

const PROGRAMS: usize = 150;
const MAX_BLOCKS: usize = 4;
/// In blocks: enough to reach any write, and then any read of it.
const MAX_PATH: usize = 2 * MAX_BLOCKS;

const LETTERS: [char; 4] = ['a', 'c', 'd', 'b'];
/// The index of ebx, which a call keeps and a return must.
const CALLEE_SAVED: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Low,
    High,
    Word,
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Reg(usize, Part);

impl Reg {
    fn bytes(self) -> std::ops::Range<usize> {
        let (start, end) = match self.1 {
            Part::Low => (0, 1),
            Part::High => (1, 2),
            Part::Word => (0, 2),
            Part::Whole => (0, 4),
        };
        4 * self.0 + start..4 * self.0 + end
    }

    fn name(self) -> String {
        let letter = LETTERS[self.0];
        match self.1 {
            Part::Low => format!("${letter}l"),
            Part::High => format!("${letter}h"),
            Part::Word => format!("${letter}x"),
            Part::Whole => format!("$e{letter}x"),
        }
    }

    fn class(self) -> Vec<Self> {
        let parts = [Part::Low, Part::High, Part::Word, Part::Whole];
        let all = (0..LETTERS.len()).flat_map(|index| parts.map(|part| Self(index, part)));
        all.filter(|other| other.bytes().len() == self.bytes().len())
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Set,
    Move,
    Not,
    Store,
    Call,
}

#[derive(Clone, Debug)]
struct Op {
    kind: Kind,
    /// The written register, if any, and then the read one.
    regs: Vec<Reg>,
}

impl Op {
    fn split(&self) -> (&[Reg], &[Reg]) {
        self.regs.split_at(usize::from(matches!(
            self.kind,
            Kind::Set | Kind::Move | Kind::Not
        )))
    }

    fn text(&self) -> String {
        let name = |index: usize| self.regs[index].name();
        let bits = || 8 * self.regs[0].bytes().len();
        match self.kind {
            Kind::Set => format!("{} = MOV{}ri 1", name(0), bits()),
            Kind::Move => format!("{} = MOV{}rr {}", name(0), bits(), name(1)),
            Kind::Not => format!("{} = NOT{}r {}", name(0), bits(), name(1)),
            Kind::Store => format!("MOV{}mr $esp, 1, $noreg, 4, $noreg, {}", bits(), name(0)),
            Kind::Call => "CALLpcrel32 &g, csr_32, implicit $esp, implicit $ssp".to_owned(),
        }
    }
}

impl Arbitrary for Op {
    fn arbitrary(g: &mut Gen) -> Self {
        use Kind::*;
        let part = pick(g, &[Part::Low, Part::Word, Part::Whole]);
        let class = Reg(0, part).class();
        let (first, second) = (pick(g, &class), pick(g, &class));
        let kind = pick(g, &[Set, Set, Move, Move, Not, Store, Store, Store, Call]);
        let regs = match kind {
            Set | Store => vec![first],
            Move => vec![first, second],
            Not => vec![first, first],
            Call => Vec::new(),
        };
        Self { kind, regs }
    }
}

/// Each block falls through to the next or branches to the one that it names. The last returns.
#[derive(Clone, Debug)]
struct Program(Vec<(Vec<Op>, usize)>);

/// The step of the run that wrote a byte and which of its bytes it was. `None` after a call.
type Byte = Option<(usize, usize)>;

impl Program {
    fn successors(&self, block: usize) -> Vec<usize> {
        let mut next = vec![block + 1, self.0[block].1];
        next.dedup();
        next.retain(|_| block + 1 < self.0.len());
        next
    }

    fn text(&self) -> String {
        let mut text = "body: |\n".to_owned();
        for (block, (ops, _)) in self.0.iter().enumerate() {
            let next: Vec<_> = self
                .successors(block)
                .iter()
                .map(|next| format!("%bb.{next}"))
                .collect();
            text += &format!("  bb.{block}:\n    successors: {}\n", next.join(", "));
            text.extend(ops.iter().map(|op| format!("    {}\n", op.text())));
        }
        text + "    RET 0\n"
    }

    fn paths(&self) -> Vec<Vec<usize>> {
        let (mut open, mut done) = (vec![vec![0]], Vec::new());
        while let Some(path) = open.pop() {
            let next = self.successors(path[path.len() - 1]);
            if next.is_empty() || path.len() == MAX_PATH {
                done.push(path);
            } else {
                open.extend(next.iter().map(|&block| [&path[..], &[block]].concat()));
            }
        }
        done
    }

    /// Every byte that is read along a path, and then the callee-saved ones if it returns.
    fn run(&self, path: &[usize]) -> (Vec<Byte>, Vec<Byte>) {
        let mut file: Vec<Byte> = (0..4 * LETTERS.len()).map(|byte| Some((0, byte))).collect();
        let mut seen = Vec::new();
        for (op, step) in path.iter().flat_map(|&block| &self.0[block].0).zip(1..) {
            let (written, read) = op.split();
            seen.extend(read.iter().flat_map(|reg| &file[reg.bytes()]));
            for (lane, byte) in written.iter().flat_map(|reg| reg.bytes()).enumerate() {
                file[byte] = Some((step, lane));
            }
            if op.kind == Kind::Call {
                file[..4 * CALLEE_SAVED].fill(None);
            }
        }
        let returns = path.contains(&(self.0.len() - 1));
        (
            seen,
            file.split_off(if returns {
                4 * CALLEE_SAVED
            } else {
                file.len()
            }),
        )
    }

    fn reads_only_defined_bytes(&self) -> bool {
        self.paths()
            .iter()
            .all(|path| !self.run(path).0.contains(&None))
    }

    fn flows_like(&self, changed: &Self) -> bool {
        self.paths().iter().all(|path| {
            let ((seen, kept), (now_seen, now_kept)) = (self.run(path), changed.run(path));
            // There is no prologue yet, so a callee-saved byte that the original writes will be saved.
            let is_untouched = |byte: &Byte| matches!(byte, Some((0, _)));
            seen == now_seen
                && kept
                    .iter()
                    .zip(now_kept)
                    .all(|(old, new)| !is_untouched(old) || *old == new)
        })
    }

    /// Each program that has another register of the same class in one operand.
    fn with_one_wrong_operand(&self) -> Vec<Self> {
        let mut all = Vec::new();
        for (block, (ops, _)) in self.0.iter().enumerate() {
            for (place, op) in ops.iter().enumerate() {
                for (operand, reg) in op.regs.iter().enumerate() {
                    for other in reg.class().into_iter().filter(|other| other != reg) {
                        let mut changed = self.clone();
                        changed.0[block].0[place].regs[operand] = other;
                        all.push(changed);
                    }
                }
            }
        }
        all
    }
}

impl Arbitrary for Program {
    fn arbitrary(g: &mut Gen) -> Self {
        let blocks: Vec<usize> = (0..pick(g, &[1, 2, 3, MAX_BLOCKS])).collect();
        Self(
            blocks
                .iter()
                .map(|_| (Vec::arbitrary(g), pick(g, &blocks)))
                .collect(),
        )
    }
}

fn pick<T: Copy>(g: &mut Gen, choices: &[T]) -> T {
    *g.choose(choices).unwrap()
}

#[test]
fn a_wrong_operand_is_reported_exactly_when_it_changes_data_flow() {
    let target = super::target("i386-linux-gnu");
    let g = &mut Gen::from_size_and_seed(6, 1);
    let (mut harmful, mut harmless) = (0, 0);
    let programs = std::iter::repeat_with(|| Program::arbitrary(g));
    for program in programs
        .filter(Program::reads_only_defined_bytes)
        .take(PROGRAMS)
    {
        let before = program.text();
        for changed in program.with_one_wrong_operand() {
            let after = changed.text();
            let mut faults = super::faults(&target, &before, &after).unwrap();
            let is_harmless = program.flows_like(&changed);
            // The checker does not count on a save that only another block's write would bring.
            faults.retain(|fault| {
                fault.rule != RenameRule::Tie
                    && !(is_harmless && fault.rule == RenameRule::CalleeSaved)
            });
            assert_eq!(
                faults.is_empty(),
                is_harmless,
                "{before}\n{after}\n{faults:#?}"
            );
            *(if is_harmless {
                &mut harmless
            } else {
                &mut harmful
            }) += 1;
        }
    }
    assert!(harmful > 1000 && harmless > 100, "{harmful} and {harmless}");
}
