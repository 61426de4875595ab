//! Numbers the instructions, so that they can be recognized after llc has reordered them.
//!
//! The number is a `debug-instr-number`. An llc that is too old for those accepts any metadata node as
//! a `debug-location`, so there the number is stored in one.

use std::collections::HashMap;
use std::fmt::Write;

use regdiff_reimpl::mir::{Instr, Module};
use regdiff_reimpl::target::{Tables, Target};
use regdiff_reimpl::verify::renames::is_inert;

const LOCATION: &str = "debug-location";
const NODE: &str = " = !{!\"regdiff\", i32 ";
/// Above the number of any node that a file has of its own.
const FIRST_NODE: u32 = 1 << 30;

/// Replaces whatever numbers the instructions had.
pub(super) fn add(module: &mut Module, target: &Target) {
    let mut most = 0;
    for function in &mut module.functions {
        let instrs = function
            .blocks
            .iter_mut()
            .flat_map(|block| &mut block.instrs);
        let taggable = instrs.filter(|instr| takes_tag(instr, &target.tables));
        for (instr, tag) in taggable.zip(1..) {
            if target.dialect.syntax.instr_numbers {
                instr.tag = Some(tag);
            } else {
                instr.annotations = [format!("{LOCATION} !{}", FIRST_NODE + tag).into()].into();
                most = most.max(tag);
            }
        }
    }
    if most > 0 {
        declare_nodes(module, most);
    }
}

/// llc's verifier refuses a number on what emits no code.
fn takes_tag(instr: &Instr, tables: &Tables) -> bool {
    let name = tables.opcode_name(instr.opcode);
    !is_inert(instr, tables)
        && !tables.desc(instr.opcode).is_flagged_meta()
        && !name.ends_with("_LABEL")
        && !name.starts_with("LIFETIME_")
}

fn declare_nodes(module: &mut Module, count: u32) {
    let define = |name: &str| format!("  define void @{name:?}() {{ unreachable }}\n");
    let functions = &module.functions;
    let mut ir: String = (module.ir_text.as_deref().map(str::to_owned)).unwrap_or_else(|| {
        functions
            .iter()
            .map(|function| define(&function.name))
            .collect()
    });
    let indent = " ".repeat(
        ir.trim_start_matches('\n')
            .bytes()
            .take_while(|&byte| byte == b' ')
            .count(),
    );
    // llc prints only the nodes that something in the IR refers to.
    let nodes: Vec<String> = (1..=count)
        .map(|tag| format!("!{}", FIRST_NODE + tag))
        .collect();
    let _ = writeln!(ir, "\n{indent}!regdiff = !{{{}}}", nodes.join(", "));
    for (node, tag) in nodes.iter().zip(1..) {
        let _ = writeln!(ir, "{indent}{node}{NODE}{tag}}}");
    }
    module.ir_text = Some(ir.into());
}

/// Puts each tag that travelled as a location in its place.
pub(super) fn recover(module: &mut Module, target: &Target) {
    if target.dialect.syntax.instr_numbers {
        return;
    }
    let nodes: HashMap<&str, u32> = (module.ir_text.as_deref().unwrap_or_default().lines())
        .filter_map(|line| {
            let (node, rest) = line.trim().split_once(NODE)?;
            Some((node, rest.strip_suffix('}')?.parse().ok()?))
        })
        .collect();
    let blocks = module
        .functions
        .iter_mut()
        .flat_map(|function| &mut function.blocks);
    for instr in blocks.flat_map(|block| &mut block.instrs) {
        instr.tag = instr
            .annotation(LOCATION)
            .and_then(|node| nodes.get(node))
            .copied();
    }
}
