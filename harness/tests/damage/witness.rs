//! A second witness for our reading of the directives: gimli's reading of the assembled table.

use std::collections::BTreeMap;

use gimli::{BaseAddresses, CfaRule, CieOrFde, EndianSlice, RunTimeEndian, UnwindSection};
use object::{Object, ObjectSection};
use quickcheck::Gen;
use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::verify::RegisterRule;

use crate::support::{Compiled, llc, targets};
use crate::tables::{FLAGS, functions};

type Bytes<'a> = EndianSlice<'a, RunTimeEndian>;

const SIGNING_STATE: u16 = 34;
const SCALABLE: &str = "declare void @outside(<vscale x 4 x i32>*)\n\
    define void @f() uwtable \"sign-return-address\"=\"all\" {\n\
    %v = alloca <vscale x 4 x i32>\ncall void @outside(<vscale x 4 x i32>* %v)\nret void\n}";

/// A row in DWARF's numbers.
#[derive(Debug, PartialEq)]
struct Row {
    cfa: String,
    rules: BTreeMap<u16, String>,
    is_signed: bool,
}

fn computed(code: &Compiled) -> Vec<Row> {
    let (program, tables) = (code.program(), &code.target.tables);
    let number = |reg: PhysReg| {
        let is_it = |number: &u16| {
            program
                .dwarf_register(*number)
                .is_some_and(|named| tables.overlaps(named, reg))
        };
        (0..300).find(is_it).unwrap()
    };
    let mut rows = Vec::new();
    for (index, function) in code.module.functions.iter().enumerate() {
        let table = program.unwind_table(index).unwrap();
        let has_bytes = |name: &str| !["CFI_INSTRUCTION", "KILL", "IMPLICIT_DEF"].contains(&name);
        for (_, site) in function
            .instrs()
            .zip(0..)
            .filter(|(instr, _)| has_bytes(tables.opcode_name(instr.opcode)))
        {
            let row = table.row(site);
            let rule = |(reg, rule): &(PhysReg, RegisterRule)| {
                let text = match rule {
                    RegisterRule::Register(other) => format!("Register({})", number(*other)),
                    _ => format!("{rule:?}"),
                };
                (number(*reg), text)
            };
            rows.push(Row {
                cfa: match &row.cfa_expression {
                    Some(bytes) => format!("{bytes:?}"),
                    None => format!("{}{:+}", number(row.cfa.0), row.cfa.1),
                },
                rules: row.rules.iter().map(rule).collect(),
                is_signed: row.is_signed,
            });
        }
    }
    rows.dedup();
    rows
}

fn assembled<'a>(section: &impl UnwindSection<Bytes<'a>>, is_aarch64: bool) -> Vec<Row> {
    let bases = BaseAddresses::default().set_eh_frame(0);
    let (mut rows, mut entries, mut context) = (
        Vec::new(),
        section.entries(&bases),
        gimli::UnwindContext::new(),
    );
    let bytes =
        |expression: &gimli::UnwindExpression<usize>| expression.get(section).unwrap().0.slice();
    while let Some(entry) = entries.next().unwrap() {
        let CieOrFde::Fde(partial) = entry else {
            continue;
        };
        let function = partial.parse(UnwindSection::cie_from_offset).unwrap();
        let mut table = function.rows(section, &bases, &mut context).unwrap();
        while let Some(row) = table.next_row().unwrap() {
            let mut rules = BTreeMap::new();
            let mut is_signed = false;
            for (register, rule) in row.registers() {
                let text = match rule {
                    gimli::RegisterRule::Constant(state)
                        if is_aarch64 && register.0 == SIGNING_STATE =>
                    {
                        is_signed = state & 1 == 1;
                        continue;
                    }
                    gimli::RegisterRule::SameValue => continue,
                    gimli::RegisterRule::Register(other) => format!("Register({})", other.0),
                    gimli::RegisterRule::Expression(expression) => {
                        format!("Expression({:?})", bytes(expression))
                    }
                    _ => format!("{rule:?}"),
                };
                rules.insert(register.0, text);
            }
            let cfa = match row.cfa() {
                CfaRule::RegisterAndOffset { register, offset } => {
                    format!("{}{offset:+}", register.0)
                }
                CfaRule::Expression(expression) => format!("{:?}", bytes(expression)),
            };
            rows.push(Row {
                cfa,
                rules,
                is_signed,
            });
        }
    }
    rows.dedup();
    rows
}

#[track_caller]
fn agree(triple: &str, flags: &[&str], ir: &str) {
    let bytes = llc(triple, &[flags, &["-filetype=obj"]].concat(), ir);
    let file = object::File::parse(&*bytes).unwrap();
    let endian = if file.is_little_endian() {
        RunTimeEndian::Little
    } else {
        RunTimeEndian::Big
    };
    let (address_size, is_aarch64) = (
        if file.is_64() { 8 } else { 4 },
        triple.starts_with("aarch64"),
    );
    let data = |name| Some(file.section_by_name(name)?.data().unwrap());
    let theirs = if let Some(data) = data(".eh_frame") {
        let mut section = gimli::EhFrame::new(data, endian);
        section.set_address_size(address_size);
        section.set_vendor(if is_aarch64 {
            gimli::Vendor::AArch64
        } else {
            gimli::Vendor::Default
        });
        assembled(&section, is_aarch64)
    } else {
        let mut section = gimli::DebugFrame::new(data(".debug_frame").unwrap(), endian);
        section.set_address_size(address_size);
        assembled(&section, is_aarch64)
    };
    assert!(theirs.len() > 2, "{triple}");
    assert_eq!(
        computed(&Compiled::new(triple, flags, ir)),
        theirs,
        "{triple}"
    );
}

#[test]
fn the_assembled_table_has_the_rows_that_we_compute() {
    let g = &mut Gen::from_size_and_seed(8, 12);
    for (triple, saved, _) in targets() {
        agree(triple, FLAGS, &functions(saved, g));
    }
    agree("aarch64-linux-gnu", &["-mattr=+sve"], SCALABLE);
    agree(
        "x86_64-linux-gnu",
        &["-basic-block-sections=all"],
        &functions("rbx r12", g),
    );
}
