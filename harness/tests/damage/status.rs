//! However code is damaged, a run ends with `ok` only if its proof went through.

use quickcheck::Gen;
use regdiff::check::compare_values;
use regdiff::verdict::{CheckName, Origin, Policy, Record, Status, Summary, Verdict};
use regdiff_reimpl::mir::{Function, Module, Operand};
use regdiff_reimpl::target::Target;

use crate::corpus::Source;
use crate::slips::Slip;
use crate::support::major;
use crate::values::{WHOLE_SPAN, generated, snapshots, target_of};

/// Damage that must change what the function does. `None` if the function has no place for it.
type Harm = fn(&mut Function, &Target) -> Option<()>;

fn wrong_callee(function: &mut Function, _: &Target) -> Option<()> {
    let instrs = function.blocks.iter_mut().flat_map(|it| &mut it.instrs);
    let operands = instrs.flat_map(|instr| &mut instr.operands);
    let mut symbols = operands.filter_map(|operand| match operand {
        Operand::Symbol(symbol) => Some(symbol),
        _ => None,
    });
    let symbol = symbols.find(|symbol| &*symbol.name == "more")?;
    (symbol.name, symbol.text) = ("f0".into(), symbol.text.replace("more", "f0").into());
    Some(())
}

fn lost_branch(function: &mut Function, target: &Target) -> Option<()> {
    function.blocks.iter_mut().find_map(|block| {
        let is_conditional = |opcode| {
            let desc = target.tables.desc(opcode);
            desc.is_branch() && !desc.is_barrier()
        };
        let place = block
            .instrs
            .iter()
            .position(|it| is_conditional(it.opcode))?;
        block.instrs.remove(place);
        Some(())
    })
}

/// The verdict on the first function, and the status of a run that has only that.
fn judged(before: &Module, damaged: &Module, target: &Target) -> (Verdict, Status) {
    let origin = Origin::of_case("damaged", &major().to_string().try_into().unwrap());
    let outcome = compare_values(before, damaged, "", target).swap_remove(0);
    let verdict = outcome.verdict;
    let mut summary = Summary::new(&Policy::default());
    summary.add(&[Record::new(origin, Some(CheckName::Values), outcome)]);
    (verdict, summary.status())
}

#[test]
fn no_run_on_damaged_code_is_ok_without_a_proof() {
    let g = &mut Gen::from_size_and_seed(100, 21);
    for source in generated(g) {
        let target = target_of(&source);
        let [before, after] = &snapshots(&source, &target, &WHOLE_SPAN, g)[..] else {
            unreachable!()
        };
        let judge = |damaged: &Module, is_harmful: bool| {
            let (verdict, status) = judged(before, damaged, &target);
            let expected = match verdict {
                Verdict::Sound if !is_harmful => Status::Passed,
                Verdict::Unproved => Status::Incomplete,
                Verdict::Unsound => Status::Failed,
                _ => panic!("damaged code for {} is {verdict}", source.triple),
            };
            assert_eq!(status, expected, "{}", source.triple);
        };
        for harm in [wrong_callee as Harm, lost_branch] {
            let mut damaged = after.clone();
            harm(&mut damaged.functions[0], &target).expect("each function has a call and a loop");
            judge(&damaged, true);
        }
        for slip in Slip::ALL {
            let mut damaged = after.clone();
            if let Some(damage) = slip.choose(&damaged.functions[0], &target, g) {
                damage.apply(&mut damaged.functions[0]);
                judge(&damaged, false);
            }
        }
    }
}

/// Nothing is known of floating-point operations, so no witness tells two of them apart.
#[test]
fn a_run_with_a_failed_proof_and_no_witness_is_incomplete() {
    let source = Source {
        name: "sum".to_owned(),
        triple: "x86_64-linux-gnu".to_owned(),
        flags: Vec::new(),
        ir: "define double @f(double %a, double %b) {\n%r = fadd double %a, %b\nret double %r\n}"
            .to_owned(),
    };
    let target = target_of(&source);
    let mut modules = snapshots(&source, &target, &WHOLE_SPAN, &mut Gen::new(1));
    let sum = &mut modules[1].functions[0].blocks[0].instrs[0];
    assert_eq!(target.tables.opcode_name(sum.opcode), "ADDSDrr");
    sum.opcode = target.tables.opcode("MULSDrr").unwrap();
    assert_eq!(
        judged(&modules[0], &modules[1], &target),
        (Verdict::Unproved, Status::Incomplete)
    );
}
