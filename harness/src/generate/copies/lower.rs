//! A plan as the text of a function's body.

use regdiff_reimpl::reg::PhysReg;
use regdiff_reimpl::text::print_reg;

use super::Copies;
use super::flow::{self, Block, Line};
use super::palette::{Place, Places, Source};
use super::plan::{Action, End, Pick, Plan, Step};

/// The pointer, where registers are virtual.
const POINTER: &str = "%0";

impl Copies {
    pub(super) fn body(&self, plan: &Plan) -> String {
        let count = plan.blocks.len();
        let block = |own: usize| Block {
            lines: (plan.blocks[own]
                .steps
                .iter()
                .filter_map(|it| self.lower(it)))
            .collect(),
            successors: match plan.blocks[own].end {
                End::FallThrough => vec![own + 1],
                End::Branch(to) => vec![usize::from(to), own + 1],
                End::Jump(to) => vec![usize::from(to)],
                End::Return => Vec::new(),
            },
        };
        let mut blocks: Vec<Block> = (0..count).map(block).collect();
        // What the last block falls into.
        blocks.push(Block {
            lines: Vec::new(),
            successors: Vec::new(),
        });
        let reached = flow::reachable(&blocks);
        for (block, _) in blocks.iter_mut().zip(&reached).filter(|(_, is)| !**is) {
            block.successors.clear();
        }
        let defined = flow::drop_undefined_reads(&mut blocks);
        for (own, block) in blocks.iter_mut().enumerate() {
            let leaving = |template, to: u8| Line {
                text: (self.fill(template, "", own)).replace("{to}", &format!("%bb.{}", to + 1)),
                ..Line::default()
            };
            block
                .lines
                .extend(match plan.blocks.get(own).map(|it| it.end) {
                    Some(End::FallThrough) => None,
                    Some(End::Branch(to)) => Some(leaving(self.dictionary.branch, to)),
                    Some(End::Jump(to)) => Some(leaving(self.dictionary.jump, to)),
                    _ => Some(self.passing(self.dictionary.exit, &plan.results, defined[own])),
                });
        }
        let live = flow::live_ins(&blocks);
        let mut text = String::new();
        for (own, block) in blocks.iter().enumerate().filter(|(own, _)| reached[*own]) {
            text += &format!("  bb.{}:\n", own + 1);
            if !self.palette.is_virtual {
                text += &self.live_list(live[own]);
            }
            let lines = block.lines.iter().flat_map(|line| line.text.lines());
            text.extend(lines.map(|line| format!("    {line}\n")));
        }
        format!(
            "  bb.0:\n{}{text}",
            self.entry(live[0], text.contains(POINTER))
        )
    }

    /// The first block, which takes in whatever the others read first.
    fn entry(&self, live: Places, has_pointer: bool) -> String {
        if !self.palette.is_virtual {
            return self.live_list(live);
        }
        let (class, pointer) = self.dictionary.pointer;
        let mut copies = Vec::from_iter(
            has_pointer.then(|| (format!("{POINTER}:{class}"), format!("${pointer}"))),
        );
        let mut taken = Vec::new();
        let wholes = self.palette.places.iter().filter(|it| it.index.is_none());
        for place in wholes.filter(|it| it.within & live != 0) {
            let reg = self.spare(place, &mut taken);
            let reg = reg.unwrap_or(self.palette.widths[place.width].registers[0]);
            copies.push((self.written(place), print_reg(reg, &self.target)));
        }
        let sources: Vec<&str> = copies.iter().map(|(_, source)| source.as_str()).collect();
        let list = (!sources.is_empty()).then(|| format!("    liveins: {}\n", sources.join(", ")));
        let copy = |(to, from): &(String, String)| format!("    {to} = COPY {from}\n");
        list.into_iter().chain(copies.iter().map(copy)).collect()
    }

    fn live_list(&self, live: Places) -> String {
        let (mut names, mut listed) = (vec![format!("${}", self.dictionary.pointer.1)], 0);
        for place in self.palette.places.iter().filter(|it| it.bit & live != 0) {
            if place.bit & listed == 0 {
                names.push(self.name(place));
                listed |= place.within;
            }
        }
        format!("    liveins: {}\n", names.join(", "))
    }

    /// A physical register that could hold `place`, and overlaps none that is `taken`.
    fn spare(&self, place: &Place, taken: &mut Vec<PhysReg>) -> Option<PhysReg> {
        let tables = &self.target.tables;
        let mut all = self.palette.widths[place.width].registers.iter().copied();
        let free = all.find(|&reg| !taken.iter().any(|&other| tables.overlaps(reg, other)))?;
        taken.push(free);
        Some(free)
    }

    fn name(&self, place: &Place) -> String {
        self.palette.name(place, &self.target)
    }

    /// As an explicit operand that reads it. Copies are propagated only into renamable ones.
    fn operand(&self, place: &Place) -> String {
        match self.palette.is_virtual {
            true => self.name(place),
            false => format!("renamable {}", self.name(place)),
        }
    }

    fn written(&self, place: &Place) -> String {
        let class = self.palette.widths[self.palette.whole(place).width].class;
        match self.palette.is_virtual {
            true => format!("{}:{class}", self.name(place)),
            false => self.operand(place),
        }
    }

    fn fill(&self, template: &str, register: &str, number: usize) -> String {
        let pointer = match self.palette.is_virtual {
            true => POINTER.to_owned(),
            false => format!("${}", self.dictionary.pointer.1),
        };
        (template.replace("{r}", register).replace("{p}", &pointer))
            .replace("{n}", &(number % 9 + 1).to_string())
    }

    /// A call or a return that reads those of `picks` that are `defined`.
    fn passing(&self, instruction: &str, picks: &[Pick], defined: Places) -> Line {
        let (mut line, mut operands, mut taken) = (Line::default(), Vec::new(), Vec::new());
        let places = picks
            .iter()
            .filter_map(|&pick| self.palette.place(pick, |_| true));
        for place in places.filter(|place| place.bit & defined != 0) {
            let mut name = self.name(place);
            if self.palette.is_virtual {
                let Some(reg) = self.spare(place, &mut taken) else {
                    continue;
                };
                let source = std::mem::replace(&mut name, print_reg(reg, &self.target));
                line.text += &format!("{name} = COPY {source}\n");
            }
            line.reads |= place.bit;
            operands.push(format!("implicit {name}"));
        }
        line.text += &with_operands(instruction, &operands);
        line
    }

    /// A line that gives `place` the result of `instruction`.
    fn writing(&self, place: &Place, step: &Step, instruction: &str, reads: Places) -> Line {
        let (palette, whole) = (&self.palette, self.palette.whole(place));
        let loses_rest = palette.widths[place.width].is_zeroing;
        let mut line = Line {
            text: format!("{} = {instruction}", self.written(place)),
            reads,
            defines: place.within,
            spoils: 0,
            kills: place.within,
        };
        if !palette.is_virtual {
            line.spoils = if loses_rest { place.overlapping } else { 0 };
        } else if place.index.is_some() {
            // A virtual register may be read as long as some lane of it is defined.
            line.defines = place.overlapping;
            if loses_rest || step.is_undef {
                line.text.insert_str(0, "undef ");
                (line.spoils, line.kills) = (whole.within, whole.within);
            } else {
                line.reads |= whole.bit;
            }
        }
        line
    }

    /// `None` if the batch has nothing that fits.
    fn lower(&self, step: &Step) -> Option<Line> {
        let palette = &self.palette;
        let (subject, variant) = (
            palette.place(step.subject, |_| true)?,
            usize::from(step.variant),
        );
        let access = palette.widths[subject.width].access;
        let producing = |template: &str| {
            let instruction = self.fill(template, "", variant);
            (!template.is_empty()).then(|| self.writing(subject, step, &instruction, 0))
        };
        match step.action {
            Action::Copy => {
                let fits = |it: &Place| it.width == subject.width && it.bit != subject.bit;
                let source = palette.place(step.sources[0], fits)?;
                let copy = format!("COPY {}", self.operand(source));
                Some(self.writing(subject, step, &copy, source.bit))
            }
            Action::Compute => self.computing(subject, step),
            Action::Load => producing(access?.load),
            Action::Constant => producing(access?.constant),
            Action::Undefine => producing("IMPLICIT_DEF"),
            Action::Widen => self.widening(step),
            Action::Store => Some(Line {
                text: self.fill(access?.store, &self.operand(subject), variant),
                reads: subject.bit,
                ..Line::default()
            }),
            Action::Call => {
                let (mask, spoils) = palette.masks[variant % palette.masks.len()];
                let call = self.dictionary.call.replace("{mask}", mask);
                let arguments = &step.sources[..variant / 16 % 3];
                Some(Line {
                    spoils,
                    ..self.passing(&call, arguments, Places::MAX)
                })
            }
        }
    }

    fn computing(&self, subject: &Place, step: &Step) -> Option<Line> {
        let (palette, tables) = (&self.palette, &self.target.tables);
        let forms = &palette.widths[subject.width].forms;
        let form = &forms[usize::from(step.variant).checked_rem(forms.len())?];
        let (mut operands, mut reads) = (Vec::new(), 0);
        let mut is_undef = step.is_undef && !palette.is_virtual;
        for (source, &pick) in form.sources.iter().zip(step.sources.iter().cycle()) {
            let place = match *source {
                Source::Tied => subject,
                Source::Of(width) => palette.place(pick, |it| it.width == width)?,
                Source::Fixed(text) => {
                    operands.push(text.to_owned());
                    continue;
                }
            };
            if matches!(source, Source::Of(_)) && std::mem::take(&mut is_undef) {
                operands.push(format!("undef {}", self.operand(place)));
            } else {
                operands.push(self.operand(place));
                reads |= place.bit;
            }
        }
        let desc = tables.desc(form.opcode);
        for (flag, regs) in [
            ("implicit-def", &desc.implicit_defs),
            ("implicit", &desc.implicit_uses),
        ] {
            let implicit = |&reg: &PhysReg| format!("{flag} {}", print_reg(reg, &self.target));
            operands.extend(regs.iter().map(implicit));
        }
        let instruction = with_operands(tables.opcode_name(form.opcode), &operands);
        Some(self.writing(subject, step, &instruction, reads))
    }

    fn widening(&self, step: &Step) -> Option<Line> {
        let palette = &self.palette;
        let clears_whole = |it: &Place| {
            palette.widths[it.width].is_zeroing && palette.whole(it).width + 1 == it.width
        };
        let part = palette.place(step.subject, clears_whole)?;
        let (whole, access) = (palette.whole(part), palette.widths[part.width].access?);
        let load = self.fill(access.load, "", usize::from(step.variant));
        let text = if palette.is_virtual {
            let is_own = |it: &Place| it.width == part.width && it.index.is_none();
            let narrow = palette.place(step.sources[0], is_own)?;
            let (from, index) = (self.name(narrow), part.index.as_ref()?);
            // Up to LLVM 22, a first operand gives the value of the other bits.
            let tables = &self.target.tables;
            let operands = &tables.desc(tables.opcode("SUBREG_TO_REG")?).operands;
            let rest = if operands.len() > 3 { "0, " } else { "" };
            let widened = format!("SUBREG_TO_REG {rest}{from}, %subreg.{index}");
            let (first, second) = (
                self.writing(narrow, step, &load, 0),
                self.writing(whole, step, &widened, 0),
            );
            return Some(Line {
                text: format!("{}\n{}", first.text, second.text),
                defines: first.defines | second.defines,
                kills: first.kills | second.kills,
                ..Line::default()
            });
        } else {
            format!(
                "{} = {load}, implicit-def {}",
                self.name(part),
                self.name(whole)
            )
        };
        Some(Line {
            text,
            ..self.writing(whole, step, "", 0)
        })
    }
}

fn with_operands(instruction: &str, operands: &[String]) -> String {
    match (operands.is_empty(), instruction.contains(' ')) {
        (true, _) => instruction.to_owned(),
        (false, true) => format!("{instruction}, {}", operands.join(", ")),
        (false, false) => format!("{instruction} {}", operands.join(", ")),
    }
}
