//! However code is damaged, a run ends with `ok` only if its proof went through.

use quickcheck::Gen;
use regdiff::check::compare_values;
use regdiff::verdict::{CheckName, Origin, Policy, Record, Status, Summary, Verdict};
use regdiff_reimpl::mir::{Function, Module, Operand};
use regdiff_reimpl::target::Target;
use regdiff_reimpl::text::parse_printed;

use crate::slips::Slip;
use crate::support::{llc, major, options};
use crate::values::generated;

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

#[test]
fn no_run_in_which_a_proof_failed_is_ok() {
    let g = &mut Gen::from_size_and_seed(100, 21);
    let origin = Origin::of_case("damaged", &major().to_string().try_into().unwrap());
    let mut failed = 0;
    for source in generated(g) {
        let target = Target::new(major(), &source.triple, options(&[])).unwrap();
        let [before, after]: [Module; 2] = ["phi-node-elimination", "postrapseudos"].map(|pass| {
            let text = llc(
                &source.triple,
                &[&format!("-stop-before={pass}")],
                &source.ir,
            );
            parse_printed(std::str::from_utf8(&text).unwrap(), &target).unwrap()
        });
        let mut judge = |damaged: &Module, is_harmful: bool| {
            let outcome = compare_values(&before, damaged, "", &target).swap_remove(0);
            let verdict = outcome.verdict;
            let mut summary = Summary::new(&Policy::default());
            summary.add(&[Record::new(
                origin.clone(),
                Some(CheckName::Values),
                outcome,
            )]);
            let expected = match verdict {
                Verdict::Sound if !is_harmful => Status::Passed,
                Verdict::Unproved => Status::Incomplete,
                Verdict::Unsound => Status::Failed,
                _ => panic!("damaged code for {} is {verdict}", source.triple),
            };
            assert_eq!(summary.status(), expected, "{}", source.triple);
            failed += usize::from(verdict == Verdict::Unproved);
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
    assert!(
        failed > 0,
        "no damage was left unproved, so that path was not tested"
    );
}
