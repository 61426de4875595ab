//! Reads a function's body: blocks, their lists and bundles.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::Cursor;
use super::error::{ParseError, Result};
use super::registers::Reader;
use crate::mir::{Block, Instr, LiveIn, Operand, Position, Successor};

impl Reader<'_> {
    pub fn body(&mut self, mut cursor: Cursor) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        cursor.skip_blank_lines();
        while cursor.peek().is_some() {
            let mut block = label(&mut cursor)?;
            self.block_lists(&mut cursor, &mut block)?;
            block.instrs = self.instrs(&mut cursor)?;
            blocks.push(block);
        }
        self.link(&mut blocks)?;
        Ok(blocks)
    }

    fn block_lists(&self, cursor: &mut Cursor, block: &mut Block) -> Result<()> {
        loop {
            cursor.skip_blank_lines();
            let successors = cursor.eat_word("successors");
            if !successors && !cursor.eat_word("liveins") {
                return Ok(());
            }
            block.successors_listed |= successors;
            cursor.expect(b':')?;
            while !cursor.at_line_end() {
                match successors {
                    true => block.successors.push(successor(cursor)?),
                    false => block.live_ins.push(self.live_in(cursor)?),
                }
                if !cursor.eat_token(b',') && !cursor.at_line_end() {
                    return Err(cursor.error("expected `,` or the end of the line"));
                }
            }
        }
    }

    fn live_in(&self, cursor: &mut Cursor) -> Result<LiveIn> {
        let reg = self.physical_register(cursor)?;
        let lanes = cursor
            .eat_token(b':')
            .then(|| hex_or_decimal(cursor))
            .transpose()?;
        Ok(LiveIn {
            reg,
            lanes: lanes.filter(|&lanes| lanes != u64::MAX),
        })
    }

    fn instrs(&mut self, cursor: &mut Cursor) -> Result<Vec<Instr>> {
        let mut instrs = Vec::new();
        let mut in_bundle = false;
        while cursor.peek().is_some() && !at_label(cursor) {
            if in_bundle && cursor.eat(b'}') {
                in_bundle = false;
            } else {
                instrs.push(Instr {
                    bundled: in_bundle,
                    ..self.instr(cursor)?
                });
                if in_bundle && cursor.peek() == Some(b'{') {
                    return Err(cursor.error("a bundle cannot hold another"));
                }
                in_bundle |= cursor.eat(b'{');
            }
            cursor.skip_blank_lines();
        }
        if in_bundle {
            return Err(cursor.error("expected the `}` that closes the bundle"));
        }
        instrs.shrink_to_fit();
        Ok(instrs)
    }

    /// Infers the successors that are not listed, and resolves block numbers.
    fn link(&self, blocks: &mut [Block]) -> Result<()> {
        let error = |line, message| ParseError::syntax(Position { line, column: 1 }, message);
        let mut indices = FxHashMap::default();
        for (index, block) in blocks.iter().enumerate() {
            if indices.insert(block.number, index).is_some() {
                return Err(error(
                    block.line,
                    format!("bb.{} is defined twice", block.number),
                ));
            }
        }
        let resolve = |number, line| {
            let index = indices.get(&number).copied();
            index.ok_or_else(|| error(line, format!("there is no bb.{number} in this function")))
        };
        for index in 0..blocks.len() {
            let next = blocks.get(index + 1).map(|next| next.number);
            let block = &mut blocks[index];
            for instr in &block.instrs {
                block_operands(instr)
                    .try_for_each(|number| resolve(number, instr.line).map(drop))?;
            }
            if !block.successors_listed {
                block.successors = self.inferred_successors(block, next);
            }
            for successor in &mut block.successors {
                successor.index = resolve(successor.number, block.line)?;
            }
        }
        Ok(())
    }

    fn inferred_successors(&self, block: &Block, next: Option<u32>) -> Vec<Successor> {
        let tables = &self.target.tables;
        let name = |instr: &Instr| tables.opcode_name(instr.opcode);
        let branches = block
            .instrs
            .iter()
            .filter(|instr| !instr.bundled && !matches!(name(instr), "PHI" | "G_PHI"));
        let last = block
            .instrs
            .iter()
            .rposition(|instr| !instr.bundled && !name(instr).starts_with("DBG_"));
        let last_bundle = last.map_or(&[][..], |head| &block.instrs[head..]);
        let falls_through = !last_bundle
            .iter()
            .any(|instr| tables.desc(instr.opcode).is_barrier());
        let mut seen = FxHashSet::default();
        (branches
            .flat_map(block_operands)
            .chain(next.filter(|_| falls_through)))
        .filter(|&number| seen.insert(number))
        .map(|number| Successor {
            number,
            index: 0,
            probability: None,
        })
        .collect()
    }
}

fn block_operands(instr: &Instr) -> impl Iterator<Item = u32> + '_ {
    instr.operands.iter().filter_map(|operand| match operand {
        Operand::Block(number) => Some(*number),
        _ => None,
    })
}

fn at_label(cursor: &Cursor) -> bool {
    cursor.rest().starts_with("bb.")
}

fn label(cursor: &mut Cursor) -> Result<Block> {
    let line = cursor.position().line;
    if !cursor.eat_prefix("bb.") {
        return Err(cursor.error("expected a block label, such as `bb.0:`"));
    }
    let number = cursor.number()?;
    let suffix = *cursor;
    loop {
        cursor.take_while(|byte| !matches!(byte, b':' | b'"' | b'\n'));
        if cursor.peek() != Some(b'"') {
            break;
        }
        cursor.delimited()?;
    }
    let label_suffix = cursor.since(&suffix).trim_ascii_end().to_owned();
    cursor.expect(b':')?;
    Ok(Block {
        number,
        label_suffix,
        line,
        ..Block::default()
    })
}

fn successor(cursor: &mut Cursor) -> Result<Successor> {
    if !cursor.eat_prefix("%bb.") {
        return Err(cursor.error("expected a block, such as `%bb.1`"));
    }
    let number = cursor.number()?;
    cursor.word();
    let mut probability = None;
    if cursor.eat_token(b'(') {
        probability = Some(hex_or_decimal(cursor)? as u32);
        cursor.expect(b')')?;
    }
    Ok(Successor {
        number,
        index: 0,
        probability,
    })
}

fn hex_or_decimal(cursor: &mut Cursor) -> Result<u64> {
    let start = *cursor;
    let radix = if cursor.eat_prefix("0x") { 16 } else { 10 };
    u64::from_str_radix(cursor.word(), radix).map_err(|_| start.error("expected a number"))
}
