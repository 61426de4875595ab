//! Prints MIR that llc can read. Masks, live-out sets and callee-saved lists come from their
//! registers, in llc's form; what the reader did not interpret comes back as it was written.

use std::fmt::{Display, Write};

use super::cursor::lines;
use crate::mir::{Block, Function, Instr, MaskOperand, Module, Operand, RegFlags};
use crate::reg::PhysReg;
use crate::target::Target;

pub fn print_module(module: &Module, target: &Target) -> String {
    print(target, |printer| {
        if let Some(ir) = &module.ir_text {
            printer.put("--- |\n");
            lines(ir.trim_ascii_end())
                .for_each(|line| printer.put(line.trim_ascii_end()).put("\n").done());
            printer.put("...\n");
        }
        module
            .functions
            .iter()
            .for_each(|function| printer.function(function));
    })
}

/// One YAML document.
pub fn print_function(function: &Function, target: &Target) -> String {
    print(target, |printer| printer.function(function))
}

pub fn print_instr(instr: &Instr, target: &Target) -> String {
    print(target, |printer| printer.instr(instr))
}

pub fn print_operand(operand: &Operand, target: &Target) -> String {
    print(target, |printer| printer.operand(operand, false))
}

/// The register with its sigil.
pub fn print_reg(reg: PhysReg, target: &Target) -> String {
    print(target, |printer| printer.reg(reg))
}

fn print(target: &Target, write: impl FnOnce(&mut Printer)) -> String {
    let mut printer = Printer {
        out: String::new(),
        target,
    };
    write(&mut printer);
    printer.out
}

struct Printer<'t> {
    out: String,
    target: &'t Target,
}

impl Printer<'_> {
    fn put(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    fn show(&mut self, value: impl Display) -> &mut Self {
        // Writing to a string cannot fail.
        let _ = write!(self.out, "{value}");
        self
    }

    fn done(&self) {}

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut item: impl FnMut(&mut Self, T),
    ) {
        for (index, value) in items.into_iter().enumerate() {
            self.put(if index == 0 { "" } else { separator });
            item(self, value);
        }
    }

    fn function(&mut self, function: &Function) {
        self.put("---\n").put(&function.header);
        if let Some(regs) = &function.callee_saved {
            self.put("calleeSavedRegisters: [ ");
            self.list(regs, ", ", |printer, &reg| {
                printer.put("'").reg(reg);
                printer.put("'");
            });
            self.put(" ]\n");
        }
        self.put("body:             |\n");
        self.list(&function.blocks, "\n", Self::block);
        self.put("...\n");
    }

    fn block(&mut self, block: &Block) {
        self.put("  bb.")
            .show(block.number)
            .put(&block.label_suffix)
            .put(":\n");
        if block.successors_listed {
            self.put("    successors: ")
                .list(&block.successors, ", ", |printer, successor| {
                    printer.put("%bb.").show(successor.number);
                    if let Some(probability) = successor.probability {
                        printer.show(format_args!("({probability:#010x})"));
                    }
                });
            self.put("\n");
        }
        if !block.live_ins.is_empty() {
            self.put("    liveins: ")
                .list(&block.live_ins, ", ", |printer, live_in| {
                    printer.reg(live_in.reg);
                    if let Some(lanes) = live_in.lanes {
                        printer.show(format_args!(":0x{lanes:016X}"));
                    }
                });
            self.put("\n");
        }
        for (index, instr) in block.instrs.iter().enumerate() {
            self.put(if instr.bundled { "      " } else { "    " })
                .instr(instr);
            let next_bundled = block.instrs.get(index + 1).is_some_and(|next| next.bundled);
            self.put(match (instr.bundled, next_bundled) {
                (false, true) => " {\n",
                (true, false) => "\n    }\n",
                _ => "\n",
            });
        }
    }

    fn instr(&mut self, instr: &Instr) {
        let is_result = |operand: &&Operand| {
            operand
                .reg_flags()
                .is_some_and(|flags| flags.def && !flags.implicit)
        };
        let (results, rest) = instr
            .operands
            .split_at(instr.operands.iter().take_while(is_result).count());
        self.list(results, ", ", |printer, operand| {
            printer.operand(operand, true)
        });
        self.put(if results.is_empty() { "" } else { " = " });
        self.put(if instr.frame_setup {
            "frame-setup "
        } else {
            ""
        });
        self.put(if instr.frame_destroy {
            "frame-destroy "
        } else {
            ""
        });
        if !instr.other_flags.is_empty() {
            self.put(&instr.other_flags).put(" ");
        }
        self.put(self.target.tables.opcode_name(instr.opcode));

        let mut separator = " ";
        let mut next = || std::mem::replace(&mut separator, ", ");
        rest.iter()
            .for_each(|operand| self.put(next()).operand(operand, false));
        // llc takes the tag only just before the location.
        let location = instr
            .annotations
            .iter()
            .position(|text| text.starts_with("debug-location"));
        let (before, after) = instr
            .annotations
            .split_at(location.unwrap_or(instr.annotations.len()));
        before
            .iter()
            .for_each(|text| self.put(next()).put(text).done());
        if let Some(tag) = instr.tag {
            self.put(next()).put("debug-instr-number ").show(tag);
        }
        after
            .iter()
            .for_each(|text| self.put(next()).put(text).done());
        if !instr.mem_operands.is_empty() {
            self.put(" :: ")
                .list(&instr.mem_operands, ", ", |printer, access| {
                    printer.put(&access.text).done()
                });
        }
    }

    fn operand(&mut self, operand: &Operand, is_result: bool) {
        match operand {
            Operand::Reg(operand) => {
                self.flags(operand.flags, is_result).reg(operand.reg);
                if let Some(def) = operand.tied_def.filter(|_| operand.tie_written) {
                    self.put("(tied-def ").show(def).put(")");
                }
            }
            Operand::Virtual(operand) => {
                self.flags(operand.flags, is_result)
                    .put("%")
                    .put(&operand.name)
                    .put(&operand.suffix);
            }
            Operand::Imm(immediate) => {
                self.show(immediate.value);
                if let Some(comment) = &immediate.comment {
                    self.put(" ").put(comment);
                }
            }
            Operand::Block(number) => self.put("%bb.").show(number).done(),
            Operand::Symbol(symbol) => self.put(&symbol.text).done(),
            Operand::Frame(_, text) | Operand::Other(text) => self.put(text).done(),
            Operand::Mask(MaskOperand::Named(id)) => {
                self.put(self.target.tables.named_mask(*id).0).done()
            }
            Operand::Mask(MaskOperand::Custom(mask)) => {
                self.put("CustomRegMask(")
                    .list(mask.preserved().iter(), ",", Self::reg);
                self.put(")");
            }
            Operand::LiveOut(regs) => {
                self.put("liveout(").list(regs.iter(), ", ", Self::reg);
                self.put(")");
            }
        }
    }

    fn flags(&mut self, flags: RegFlags, is_result: bool) -> &mut Self {
        let words = [
            (flags.implicit && flags.def, "implicit-def "),
            (flags.implicit && !flags.def, "implicit "),
            (!flags.implicit && flags.def && !is_result, "def "),
            (flags.internal, "internal "),
            (flags.dead, "dead "),
            (flags.killed, "killed "),
            (flags.undef, "undef "),
            (flags.early_clobber, "early-clobber "),
            (flags.renamable, "renamable "),
            (flags.debug, "debug-use "),
        ];
        self.out
            .extend(words.iter().filter(|(set, _)| *set).map(|(_, word)| *word));
        self
    }

    fn reg(&mut self, reg: PhysReg) {
        let target = self.target;
        self.out.push(target.dialect.syntax.register_sigil);
        self.put(if reg == PhysReg::NONE {
            "noreg"
        } else {
            target.tables.reg_name(reg)
        });
    }
}
