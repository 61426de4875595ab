//! What the ABI expects of the first function of a module. The setting `ask` picks the question.

use super::table::{Row, tables};
use crate::reg::PhysReg;
use crate::verify::budget::Budget;
use crate::verify::frame::lifted::Lifted;
use crate::verify::semantics::{Machine, Scope, Terms, UnitSet};
use crate::verify::{Program, Stage};

tables!("abi", answer: aarch64 arm loongarch powerpc riscv systemz x86);

fn answer(row: &Row, text: &str) -> String {
    let (question, target) = (row.setting("ask"), &*row.target);
    let module = row.module(&match text.contains("@f(") {
        true if text.contains("//") => text.to_owned(),
        true => format!("define {text} //"),
        false => String::new(),
    });
    let program = Program::new(&module, target, Stage::Final);
    let (caller, machine) = (program.caller(0), &program.callees.machine);
    let (abi, isa, tables, function) =
        (machine.abi, machine.isa, machine.tables, caller.signature());
    let each = |answer: &dyn Fn(&str) -> Option<String>| {
        let answers = text
            .split(' ')
            .map(|word| answer(word).unwrap_or("-".to_owned()));
        Vec::from_iter(answers).join(" ")
    };
    let each_register = |answer: &dyn Fn(PhysReg) -> Option<PhysReg>| {
        each(&|name| {
            Some(
                tables
                    .reg_name(answer(tables.reg(name).unwrap())?)
                    .to_owned(),
            )
        })
    };
    match question {
        "preserved" => listed(&abi.preserved(&function, machine), machine),
        "handler" => (abi.handler_preserves(&function, machine))
            .map_or("no handler".to_owned(), |units| listed(&units, machine)),
        "fixed" => abi.fixed(&function).join(" "),
        "frame registers" => abi.frame_registers(&function).join(" "),
        "red zone" => abi.red_zone(&function).to_string(),
        "pops" => abi.pops(&function).to_string(),
        "computed mask" => abi.has_computed_mask(&function).to_string(),
        "pads rebuild frame" => abi.pads_rebuild_frame(target).to_string(),
        "vector bytes" => abi.vector_bytes(&function).to_string(),
        "absent classes" => isa.absent_classes(&function).join(" "),
        "roles" => {
            let roles = &machine.roles;
            let lists = [
                ("shadow", roles.shadow_stacks),
                ("frame", roles.frame_pointers),
                ("thunk", roles.thunk_scratch),
                ("scratch", roles.scratch),
                ("pad", roles.landing_pad),
                ("unjudged", roles.unjudged),
            ];
            let lists = lists.map(|(role, names)| format!("{role}({})", names.join(" ")));
            let (stack, link, cfa) = (roles.stack_pointer, roles.link, roles.cfa_offset);
            format!("cfa({stack}+{cfa}) link({link}) {}", lists.join(" "))
        }
        "table limits" => {
            let limits = abi.table_limits(&function);
            let all = [
                limits.other_format,
                limits.prologue,
                limits.epilogue,
                limits.between_calls,
            ];
            Vec::from_iter(all.into_iter().flatten()).join("; ")
        }
        "popped before" => {
            let terms = Terms::new(Budget::of(caller.function));
            let scope = Scope::new(machine, &terms, (&module, caller.function), function);
            let instrs = caller.function.instrs();
            let following = instrs.skip_while(|instr| !machine.is_call(instr)).skip(1);
            let mut following = following.map(|instr| {
                (
                    instr,
                    Lifted::new(instr, &scope).stack_change(&terms, machine),
                )
            });
            format!(
                "{:?}",
                abi.popped_before(&mut following, caller.function, machine)
            )
        }
        "routine pops" => each(&|name| Some(format!("({})", abi.routine_pops(name, target)))),
        "return helper" => each(&|name| Some(abi.is_return_helper(name).to_string())),
        "measure" => each(&|name| Some(abi.vector_measure(name, &function)?.to_string())),
        "dwarf" => each(&|number| abi.dwarf_register(number.parse().unwrap(), target)),
        "column" => each_register(&|reg| Some(abi.column(reg, target))),
        "shares rule" => each_register(&|reg| abi.shares_rule_with(reg, target)),
        "general" => each_register(&|reg| Some(machine.general(reg))),
        "bank" => each(&|name| Some(machine.bank(tables.reg(name).unwrap())?.to_owned())),
        _ => each_register(&|reg| {
            Some(reg).filter(|&reg| match question {
                "tuple" => machine.is_tuple(reg),
                "status" => isa.is_status(reg, tables),
                "zero" => machine.is_zero(reg),
                "unusable" => isa.unusable_registers(&function).contains(reg),
                "takes whole" => isa.takes_whole_register(reg, target),
                "absent" => machine.touches(reg, &machine.absent(&function)),
                _ => panic!("no question `{question}`"),
            })
        }),
    }
}

/// With runs such as `x19-28`.
fn listed(units: &UnitSet, machine: &Machine) -> String {
    let mut runs: Vec<(&str, Option<[u32; 2]>, &str)> = Vec::new();
    for reg in machine.registers(units, units) {
        let name = machine.tables.reg_name(reg);
        let (bank, rest) = name.split_at(name.find(char::is_numeric).unwrap_or(name.len()));
        let suffix = rest.trim_start_matches(char::is_numeric);
        let number = rest
            .strip_suffix(suffix)
            .and_then(|digits| digits.parse().ok());
        match runs.last_mut() {
            Some((before, Some([_, last]), after))
                if (*before, Some(*last + 1), *after) == (bank, number, suffix) =>
            {
                *last += 1
            }
            _ => runs.push((bank, number.map(|number| [number; 2]), suffix)),
        }
    }
    let run = |(bank, numbers, suffix): (&str, Option<[u32; 2]>, &str)| match numbers {
        None => bank.to_owned(),
        Some([first, last]) if first == last => format!("{bank}{first}{suffix}"),
        Some([first, last]) => format!("{bank}{first}-{last}{suffix}"),
    };
    Vec::from_iter(runs.into_iter().map(run)).join(" ")
}
