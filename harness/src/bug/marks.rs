//! Finds, in llc's output, the instructions that a finding names.
//!
//! A finding quotes MIR, perhaps from long before the last pass, and assembly does not say where an
//! instruction came from. So the two are aligned as two versions of a text are, by opcodes and registers.

use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::target::Tables;

use crate::check::{Halt, Job, Listing};
use crate::verdict::{CheckName, Record};

/// Words of MIR that a quotation may lack, or that a later pass may change.
const FLAGS: [&str; 6] = [
    "killed",
    "renamable",
    "dead",
    "undef",
    "frame-setup",
    "frame-destroy",
];
const DIRECTIVE: &str = "CFI_INSTRUCTION";
/// An instruction without a counterpart is marked at those between its neighbours, up to so many.
const WIDEST_GAP: usize = 3;

/// llc's output, with the instructions of the finding marked.
pub(super) fn listing(job: &Job, finding: &Record) -> Result<Listing, Halt> {
    let (tables, mut listing) = (&job.target.tables, Listing::of(job)?);
    let name = finding.outcome.function.as_deref().unwrap_or_default();
    let Some(index) = listing.functions.iter().position(|body| body.name == name) else {
        return Ok(listing);
    };
    let annotated = (!listing.is_mir)
        .then(|| Listing::annotated(job))
        .transpose()?;
    let lines = &mut listing.functions[index].lines;
    let shapes: Vec<Shape> = match annotated.unwrap_or_default().get(index) {
        Some(body) => (body.lines.iter())
            .map(|line| Shape::of_assembly(&line.text, &line.comments, tables))
            .collect(),
        None => (lines.iter())
            .map(|line| Shape::of_mir(&line.text, tables))
            .collect(),
    };
    for (place, mark) in place(finding, &shapes, tables) {
        (lines.get_mut(place).into_iter()).for_each(|line| line.mark = Some(mark));
    }
    Ok(listing)
}

/// What an instruction keeps on its way from MIR to assembly.
#[derive(Default)]
struct Shape {
    /// Empty for a line that is no instruction.
    opcode: String,
    registers: Vec<PhysReg>,
}

impl Shape {
    fn of_mir(line: &str, tables: &Tables) -> Self {
        let explicit = line.split("implicit").next().unwrap_or_default();
        let words = || explicit.split([' ', ',']);
        let opcode = words().find(|word| tables.opcode(word).is_some());
        let register = |word: &str| tables.reg(word.strip_prefix(['$', '%'])?);
        opcode.map_or_else(Self::default, |opcode| Self {
            opcode: opcode.to_owned(),
            registers: words().filter_map(register).collect(),
        })
    }

    /// `comments` are those of `-asm-show-inst`, where older versions give registers by number.
    fn of_assembly(line: &str, comments: &str, tables: &Tables) -> Self {
        let printed = || {
            let (_, rest) = comments.split_once("<MCInst #")?;
            rest.split([' ', '>']).nth(1)
        };
        let opcode = if line.starts_with(".cfi_") {
            DIRECTIVE
        } else {
            printed().unwrap_or_default()
        };
        let register = |rest: &str| {
            let name = rest.split('>').next()?;
            let numbered = name.parse().ok().map(PhysReg);
            let numbered = numbered.filter(|reg| reg.index() < tables.reg_count());
            numbered.or_else(|| tables.reg(&name.to_lowercase()))
        };
        let operands = comments.split("<MCOperand Reg:").skip(1);
        Self {
            opcode: opcode.to_owned(),
            registers: operands.filter_map(register).collect(),
        }
    }

    /// 0 for instructions that have nothing in common.
    fn likeness(&self, other: &Self, tables: &Tables) -> usize {
        let is_shared =
            |&&reg: &&PhysReg| (other.registers.iter()).any(|&theirs| tables.overlaps(reg, theirs));
        let shared = self.registers.iter().filter(is_shared).count();
        match (self.opcode.is_empty(), self.opcode == other.opcode) {
            (true, _) => 0,
            (_, true) => 4 + shared,
            // A pseudo-instruction, such as a copy, keeps its registers under another opcode.
            _ if shared == self.registers.len() => shared,
            _ => 0,
        }
    }
}

/// Places in `output`, each with its mark.
fn place(finding: &Record, output: &[Shape], tables: &Tables) -> Vec<(usize, &'static str)> {
    let Some(excerpt) = &finding.outcome.excerpt else {
        return Vec::new();
    };
    let lines: Vec<&str> = excerpt.text.lines().collect();
    let blamed = (excerpt.line).and_then(|line| line.checked_sub(excerpt.first_line));
    let Some(blamed) = blamed.filter(|&blamed| blamed < lines.len()) else {
        return Vec::new();
    };
    let (of_blamed, of_quoted) = match finding.check {
        Some(CheckName::Values) => ("wrong: does not get its value", "named above"),
        _ => ("wrong", "named above"),
    };
    let message = finding.outcome.message.as_deref().unwrap_or_default();
    let quoted = message.split('`').skip(1).step_by(2).filter_map(|quote| {
        let quote = bare(quote);
        let places = (0..lines.len()).filter(|&at| bare(lines[at]).starts_with(&quote));
        places.min_by_key(|at| at.abs_diff(blamed))
    });
    let shapes: Vec<Shape> = (lines.iter().map(|line| Shape::of_mir(line, tables))).collect();
    let partners = align(&shapes, output, tables);
    let named = quoted.map(|line| (line, of_quoted));
    (named.chain([(blamed, of_blamed)]))
        .flat_map(|(line, mark)| {
            let places = counterparts(line, &partners, output).into_iter();
            places.map(move |place| (place, mark))
        })
        .collect()
}

fn bare(instruction: &str) -> Vec<&str> {
    let words = instruction.split([' ', ',']);
    (words.filter(|word| !word.is_empty() && !FLAGS.contains(word))).collect()
}

fn counterparts(line: usize, partners: &[Option<usize>], output: &[Shape]) -> Vec<usize> {
    if let Some(partner) = partners[line] {
        return vec![partner];
    }
    let start = partners[..line].iter().flatten().last();
    let end = partners[line..].iter().flatten().next();
    let gap = start.map_or(0, |start| start + 1)..end.copied().unwrap_or(output.len());
    let gap: Vec<usize> = gap.filter(|&at| !output[at].opcode.is_empty()).collect();
    Some(gap)
        .filter(|gap| gap.len() <= WIDEST_GAP)
        .unwrap_or_default()
}

/// For each of `ours`, its partner among `theirs` in the pairing that keeps the order and is most alike.
fn align(ours: &[Shape], theirs: &[Shape], tables: &Tables) -> Vec<Option<usize>> {
    let mut best = vec![vec![0; theirs.len() + 1]; ours.len() + 1];
    for (i, our) in ours.iter().enumerate().rev() {
        for (j, their) in theirs.iter().enumerate().rev() {
            let paired = our.likeness(their, tables) + best[i + 1][j + 1];
            best[i][j] = paired.max(best[i + 1][j]).max(best[i][j + 1]);
        }
    }
    let (mut partners, mut i, mut j) = (vec![None; ours.len()], 0, 0);
    while i < ours.len() && j < theirs.len() {
        let likeness = ours[i].likeness(&theirs[j], tables);
        if likeness > 0 && best[i][j] == likeness + best[i + 1][j + 1] {
            partners[i] = Some(j);
            (i, j) = (i + 1, j + 1);
        } else if best[i][j] == best[i + 1][j] {
            i += 1;
        } else {
            j += 1;
        }
    }
    partners
}
