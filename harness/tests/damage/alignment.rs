//! Damage to the alignment of the stack pointer and of the locals.

use regdiff_reimpl::mir::{Instr, Operand};
use regdiff_reimpl::text::print_instr;
use regdiff_reimpl::verify::Rule;

use crate::frames::{SPELLINGS, Spelling};
use crate::support::{Compiled, targets};

/// For each target, the register of a first `inreg` argument, and the opcodes that can align a pointer.
const ALIGNING: [(&str, &[&str]); 8] = [
    ("$rdi", &["AND64ri8", "AND64ri32"]),
    ("$eax", &["AND32ri8", "AND32ri"]),
    ("$x0", &["ANDXri"]),
    ("$r0", &["BFC", "BICri"]),
    ("$x3", &["RLDICL"]),
    ("$x10", &["ANDI"]),
    ("$r2d", &["NILL64"]),
    ("$r4", &["BSTRINS_D"]),
];

const PLAIN: &str = "%p = alloca i32, i32 20, align 8";
const REALIGNED: &str = "%p = alloca i32, i32 20, align 64";
const DYNAMIC: &str = "%p = alloca i32, i32 %n, align 8";
/// Such a local needs a base pointer.
const BOTH: &str =
    "%p = alloca i32, i32 20, align 64\n%q = alloca i32, i32 %n\nstore volatile i32 0, i32* %q";

const PASSED: &str = "call void @use(i32* inreg %p)";
const PASSED_ON: &str = "%f = bitcast i32** %out to void (i32*)*\ncall void %f(i32* inreg %p)";
const ACCESSED: &str = "store volatile i32 %n, i32* %p";
const STORED: &str = "store volatile i32* %p, i32** %out";

/// For each target, a function for each of these frames and uses of `%p`, with and without a frame pointer.
fn compiled(frames: &[&str], uses: &[&str]) -> Vec<(Compiled, &'static Spelling, usize)> {
    let mut ir = "declare void @use(i32* inreg)\n".to_owned();
    for (frame, used) in frames
        .iter()
        .flat_map(|it| uses.iter().map(move |used| (it, used)))
    {
        for pointer in ["all", "none"] {
            let name = ir.len();
            ir += &format!(
                "define void @f{name}(i32 %n, i32** %out) nounwind \"frame-pointer\"=\"{pointer}\" {{\n{frame}\n{used}\nret void\n}}\n"
            );
        }
    }
    let all = targets().into_iter().zip(&SPELLINGS).zip(0..);
    all.map(|((target, spelling), place)| (Compiled::new(target.0, &[], &ir), spelling, place))
        .collect()
}

/// The spelling's addition to the stack pointer, for any register.
fn adding(spelling: &Spelling, reg: &str, bytes: i64) -> String {
    // As the base of an address, SystemZ's r0 means 0.
    if reg == "$r0d" {
        return format!("$r0d = AGHI $r0d, {bytes}, implicit-def $cc");
    }
    let stack_pointer = spelling.raise.split(' ').next().unwrap();
    let line = spelling.raise.replace(stack_pointer, reg);
    line.replace(" N", &format!(" {bytes}"))
}

#[test]
fn a_misaligned_call_is_caught() {
    for (code, spelling, _) in compiled(&[PLAIN, REALIGNED, DYNAMIC, BOTH], &[PASSED]) {
        for (call, bytes) in code
            .calls()
            .into_iter()
            .flat_map(|call| [(call, 4), (call, 20)])
        {
            let lower = spelling
                .lower
                .replace(" N", &format!(" {bytes}"))
                .replace("-N", &format!("-{bytes}"));
            let raise = spelling.raise.replace(" N", &format!(" {bytes}"));
            code.breaks(
                call,
                &[&lower, code.line(call.1.line), &raise],
                &[Rule::StackAlignment],
            );
        }
    }
}

#[test]
fn a_misaligned_address_for_a_callee_is_caught() {
    for (code, spelling, place) in
        compiled(&[PLAIN, REALIGNED, DYNAMIC, BOTH], &[PASSED, PASSED_ON])
    {
        for call in code.calls() {
            let shift = adding(spelling, ALIGNING[place].0, 4);
            code.breaks(
                call,
                &[&shift, code.line(call.1.line)],
                &[Rule::ObjectAlignment],
            );
        }
    }
}

#[test]
fn a_misaligned_address_that_is_stored_is_caught() {
    for (code, spelling, _) in compiled(&[PLAIN, REALIGNED, DYNAMIC, BOTH], &[STORED]) {
        for store in code.picked(|instr| code.line(instr.line).contains("into %ir.out")) {
            // x86 names the address first.
            let mut inputs = store.1.uses().filter(|it| !it.flags.implicit);
            let stored = if spelling.offset.0 == 3 {
                inputs.last()
            } else {
                inputs.next()
            };
            let name = format!("${}", code.target.tables.reg_name(stored.unwrap().reg));
            let rules = [Rule::ObjectAlignment, Rule::StackPointer];
            code.breaks(
                store,
                &[&adding(spelling, &name, 4), code.line(store.1.line)],
                &rules,
            );
        }
    }
}

#[test]
fn a_misaligned_access_is_caught() {
    for (code, spelling, _) in compiled(&[REALIGNED, BOTH], &[ACCESSED]) {
        for (index, store) in code.picked(|instr| code.line(instr.line).contains("into %ir.p")) {
            let (place, unit) = spelling.offset;
            let mut moved = store.clone();
            moved.operands[place] = Operand::imm(store.imm(place).unwrap() + unit);
            code.breaks(
                (index, store),
                &[&print_instr(&moved, &code.target)],
                &[Rule::ObjectAlignment],
            );
        }
    }
}

#[test]
fn a_dropped_realignment_is_caught() {
    for (code, _, place) in compiled(&[REALIGNED], &[PASSED, ACCESSED, STORED]) {
        let tables = &code.target.tables;
        let aligns = |instr: &Instr| {
            let name = tables.opcode_name(instr.opcode);
            ALIGNING[place].1.contains(&name) && (name != "RLDICL" || instr.imm(3) == Some(58))
        };
        for (index, instr) in code.picked(aligns) {
            let [to, from] = [0, 1].map(|index| tables.reg_name(instr.reg(index).unwrap()));
            // PowerPC subtracts the low bits.
            let line = match tables.opcode_name(instr.opcode) {
                "RLDICL" => format!("${to} = LI8 0"),
                _ => format!("${to} = COPY ${from}"),
            };
            code.breaks((index, instr), &[&line], &[Rule::ObjectAlignment]);
        }
    }
}

#[test]
fn a_misaligned_spill_slot_is_caught() {
    let ir = "declare void @use()\ndefine <8 x i32> @f(<8 x i32> %v) nounwind {\ncall void @use()\nret <8 x i32> %v\n}";
    let code = Compiled::new(
        "x86_64-linux-gnu",
        &["-mattr=+avx2"],
        &ir.replace(
            "{\n",
            "{\n%p = alloca i8, align 32\nstore volatile i8 0, i8* %p\n",
        ),
    );
    for (index, spill) in code.picked(|instr| code.line(instr.line).contains("into %stack")) {
        let mut moved = spill.clone();
        moved.operands[3] = Operand::imm(spill.imm(3).unwrap() + 8);
        code.breaks(
            (index, spill),
            &[&print_instr(&moved, &code.target)],
            &[Rule::ObjectAlignment],
        );
    }
}

#[test]
fn a_stack_pointer_from_elsewhere_is_caught() {
    for (code, spelling, place) in compiled(&[PLAIN], &[PASSED]) {
        let stack_pointer = spelling.raise.split(' ').next().unwrap();
        // Without a frame pointer, nothing sets it back.
        for call in code.calls().into_iter().filter(|call| call.0 % 2 == 1) {
            let foreign = format!("{stack_pointer} = COPY {}", ALIGNING[place].0);
            code.breaks(
                call,
                &[code.line(call.1.line), &foreign],
                &[Rule::StackPointer],
            );
        }
    }
}
