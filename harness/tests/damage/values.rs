//! `values` proves the allocator's work, and notices one wrong instruction in it.

use std::fmt::Write;

use quickcheck::{Arbitrary, Gen};
use regdiff_reimpl::mir::{Instr, MemBase, Module, ObjectKind, Operand};
use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::parse_printed;
use regdiff_reimpl::verify::{Comparison, Kept, Reading};

use crate::support::{llc, targets};

const VALUES: usize = 36;
const TRIES: usize = 4;

/// More values than any target has registers go round a loop with a call, and each is stored in the end.
fn crowded(g: &mut Gen) -> String {
    let [mut entry, mut phis, mut body, mut exit] = [const { String::new() }; 4];
    for value in 0..VALUES {
        let operation = g.choose(&["add", "xor", "sub", "mul"]).unwrap();
        let other = (value + 1 + usize::arbitrary(g) % (VALUES - 1)) % VALUES;
        writeln!(entry, "%in{value} = load volatile i32, i32* %p").unwrap();
        writeln!(
            phis,
            "%old{value} = phi i32 [%in{value}, %entry], [%new{value}, %loop]"
        )
        .unwrap();
        writeln!(
            body,
            "%new{value} = {operation} i32 %old{value}, %old{other}"
        )
        .unwrap();
        writeln!(exit, "store volatile i32 %new{value}, i32* %p").unwrap();
    }
    format!(
        "declare i32 @more(i32, i32)\ndefine void @f(i32* %p) nounwind {{\nentry:\n{entry}br label %loop\nloop:\n{phis}\
         %r = call i32 @more(i32 %old1, i32 %old2)\n{body}%c = icmp eq i32 %r, 0\nbr i1 %c, label %exit, label %loop\n\
         exit:\n{exit}ret void\n}}\n"
    )
}

fn snapshot(triple: &str, stop: &str, ir: &str) -> (Module, Target) {
    let (text, major) = llc(triple, &[stop], ir);
    let target = Target::new(major, triple, Default::default()).unwrap();
    (
        parse_printed(std::str::from_utf8(&text).unwrap(), &target).unwrap(),
        target,
    )
}

/// Whether it spills (`true`) or reloads a value of the program.
fn slot_access(module: &Module, instr: &Instr) -> Option<bool> {
    let [access] = &*instr.mem_operands else {
        return None;
    };
    let MemBase::Frame(id) = access.base else {
        return None;
    };
    let slot = module.functions[0].frame.object(id)?;
    (slot.kind == ObjectKind::SpillSlot && slot.callee_saved.is_none()).then_some(access.store)
}

/// Moves an access to another slot, or drops it where slots have no names any more.
fn misplace(instrs: &mut Vec<Instr>, place: usize, module: &Module) {
    let slots = &module.functions[0].frame.objects;
    for operand in &mut instrs[place].operands {
        if let Operand::Frame(id, _) = operand {
            *id = slots
                .iter()
                .find(|slot| slot.kind == ObjectKind::SpillSlot && slot.id != *id)
                .unwrap()
                .id;
            return;
        }
    }
    instrs.remove(place);
}

#[test]
fn a_lost_or_misplaced_spill_or_reload_is_unsound() {
    let mut g = Gen::from_size_and_seed(100, 13);
    let stops = [
        "-stop-before=phi-node-elimination",
        "-stop-before=prologepilog",
        "-stop-after=postrapseudos",
    ];
    let (mut tried, mut caught) = (0, 0);
    for (triple, ..) in targets() {
        let ir = crowded(&mut g);
        let snapshots = stops.map(|stop| snapshot(triple, stop, &ir));
        for [first, last] in [[0, 1], [1, 2], [0, 2]] {
            let ((before, target), (after, _)) = (&snapshots[first], &snapshots[last]);
            let judge = |after: &Module| {
                Comparison::new(before, after, target).values([0, 0], Reading::Hardware)
            };
            assert_eq!(
                judge(after),
                Kept::All,
                "{triple} from {} to {}",
                stops[first],
                stops[last]
            );
            let blocks = after.functions[0].blocks.iter().enumerate();
            let places = blocks
                .flat_map(|(block, body)| (0..body.instrs.len()).map(move |place| (block, place)));
            for stores in [false, true] {
                let instr = |&(block, place): &(usize, usize)| {
                    &after.functions[0].blocks[block].instrs[place]
                };
                let accesses: Vec<_> = places
                    .clone()
                    .filter(|at| slot_access(after, instr(at)) == Some(stores))
                    .collect();
                for attempt in 0..TRIES {
                    let &(block, place) = g
                        .choose(&accesses)
                        .unwrap_or_else(|| panic!("{triple} has no spills"));
                    let mut damaged = after.clone();
                    let instrs = &mut damaged.functions[0].blocks[block].instrs;
                    match attempt % 2 {
                        0 => drop(instrs.remove(place)),
                        _ => misplace(instrs, place, after),
                    }
                    tried += 1;
                    caught += usize::from(matches!(judge(&damaged), Kept::Lost(_)));
                }
            }
        }
    }
    // A reload may fetch what its register still holds, and nothing is lost with it.
    println!("{caught} of {tried}");
    assert!(caught * 100 >= tried * 95);
}
