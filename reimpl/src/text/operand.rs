//! Reads one machine operand.

use super::MAX_NESTING;
use super::cursor::{Cursor, is_word_byte};
use super::error::{Cause, ParseError, Result};
use super::registers::Reader;
use crate::mir::{
    FrameRef, Immediate, MaskOperand, Operand, RegFlags, RegOperand, Symbol, VirtualOperand,
};
use crate::reg::{PhysReg, RegMask};

impl Reader<'_> {
    pub fn operand(&mut self, cursor: &mut Cursor) -> Result<Operand> {
        if let Some(register) = self.register_operand(cursor, false)? {
            return Ok(register);
        }
        let start = *cursor;
        match cursor.peek() {
            Some(b'0'..=b'9' | b'-') => return immediate(cursor),
            Some(b'%') if cursor.eat_prefix("%bb.") => {
                let number = cursor.number()?;
                cursor.word();
                return Ok(Operand::Block(number));
            }
            _ => {}
        }
        if let Some(id) = frame_ref(cursor)? {
            return Ok(Operand::Frame(id, cursor.since(&start).into()));
        }
        if cursor.eat_word("CustomRegMask") {
            let may_end_early = self.target.dialect.syntax.mask_may_end_early;
            let preserved = self.register_set(cursor, may_end_early)?;
            return Ok(Operand::Mask(MaskOperand::Custom(Box::new(
                RegMask::preserving(preserved),
            ))));
        }
        if cursor.eat_word("liveout") {
            return Ok(Operand::LiveOut(Box::new(
                self.register_set(cursor, false)?,
            )));
        }
        let text = uninterpreted(cursor)?;
        if text.is_empty() {
            return Err(start.error("expected an operand"));
        }
        if text.bytes().all(is_word_byte)
            && !text.starts_with('$')
            && !STANDALONE_WORDS.contains(&text)
        {
            let mask = self.target.tables.mask(text).ok_or_else(|| {
                ParseError::new(start.position(), Cause::UnknownMask(text.to_owned()))
                    .in_register_list()
            })?;
            return Ok(Operand::Mask(MaskOperand::Named(mask)));
        }
        Ok(symbol(text, &start)?.unwrap_or_else(|| Operand::Other(text.into())))
    }

    /// Reads a register with its flags, or leaves the cursor where it was.
    pub fn register_operand(&self, cursor: &mut Cursor, def: bool) -> Result<Option<Operand>> {
        let unflagged = RegFlags {
            def,
            ..RegFlags::default()
        };
        let flags = register_flags(cursor, unflagged);
        if self.at_physical_register(cursor) {
            let mut operand = RegOperand::new(self.physical_register(cursor)?, flags);
            cursor.skip_spaces();
            if cursor.eat(b'(') {
                cursor.skip_blanks();
                if !cursor.eat_word("tied-def") {
                    return Err(
                        cursor.error("expected `tied-def`: a physical register has no type")
                    );
                }
                operand.tied_def = Some(u16::try_from(cursor.number()?).unwrap_or(u16::MAX));
                operand.tie_written = true;
                cursor.expect(b')')?;
            }
            return Ok(Some(Operand::Reg(operand)));
        }
        if cursor.eat_word("_") {
            return Ok(Some(Operand::Reg(RegOperand::new(PhysReg::NONE, flags))));
        }
        if cursor.peek() == Some(b'%') && !super::registers::at_reference(cursor) {
            return virtual_register(cursor, flags).map(Some);
        }
        match flags == unflagged {
            true => Ok(None),
            false => Err(cursor.error("expected a register after its flags")),
        }
    }
}

/// Operands that are one bare word and yet no mask.
const STANDALONE_WORDS: [&str; 5] = [
    "remember_state",
    "restore_state",
    "window_save",
    "negate_ra_sign_state",
    "negate_ra_sign_state_with_pc",
];

fn register_flags(cursor: &mut Cursor, mut flags: RegFlags) -> RegFlags {
    while cursor.peek().is_some_and(|byte| byte.is_ascii_lowercase()) {
        let mut after = *cursor;
        match after.word() {
            "implicit" => flags.implicit = true,
            "implicit-def" => (flags.implicit, flags.def) = (true, true),
            "def" => flags.def = true,
            "internal" => flags.internal = true,
            "dead" => flags.dead = true,
            "killed" => flags.killed = true,
            "undef" => flags.undef = true,
            "early-clobber" => flags.early_clobber = true,
            "renamable" => flags.renamable = true,
            "debug-use" => flags.debug = true,
            _ => break,
        }
        *cursor = after;
        cursor.skip_blanks();
    }
    flags
}

fn virtual_register(cursor: &mut Cursor, flags: RegFlags) -> Result<Operand> {
    cursor.bump();
    let name = cursor
        .take_while(|byte| is_word_byte(byte) && byte != b'.')
        .into();
    let suffix = uninterpreted(cursor)?.into();
    Ok(Operand::Virtual(Box::new(VirtualOperand {
        name,
        flags,
        suffix,
    })))
}

fn immediate(cursor: &mut Cursor) -> Result<Operand> {
    let mut after = *cursor;
    let word = after.word();
    let Ok(value) = word
        .parse()
        .or_else(|_| word.parse::<u64>().map(|value| value as i64))
    else {
        return Ok(Operand::Other(uninterpreted(cursor)?.into()));
    };
    *cursor = after;
    cursor.skip_spaces();
    Ok(Operand::Imm(Immediate {
        value,
        comment: cursor.block_comment().map(Box::from),
    }))
}

pub(super) fn frame_ref(cursor: &mut Cursor) -> Result<Option<FrameRef>> {
    let fixed = cursor.eat_prefix("%fixed-stack.");
    if !fixed && !cursor.eat_prefix("%stack.") {
        return Ok(None);
    }
    let id = cursor.number()?;
    cursor.word();
    Ok(Some(FrameRef { fixed, id }))
}

fn symbol(text: &str, start: &Cursor) -> Result<Option<Operand>> {
    let mut cursor = Cursor::new(text, start.position());
    let mut target_flags = "";
    if cursor.eat_word("target-flags") {
        cursor.expect(b'(')?;
        target_flags = cursor.take_while(|byte| byte != b')' && byte != b'\n');
        cursor.expect(b')')?;
    }
    // Up to LLVM 6, external symbols have the sigil that registers have now.
    let external = cursor.eat(b'&') || cursor.eat(b'$');
    if !external && !cursor.eat(b'@') {
        return Ok(None);
    }
    let name = cursor.name()?.into();
    let symbol = Symbol {
        name,
        external,
        target_flags: target_flags.into(),
        text: text.into(),
    };
    Ok(Some(Operand::Symbol(Box::new(symbol))))
}

/// The text up to the next `,`, `=`, `::`, `{`, comment or line end outside brackets and quotes.
pub(super) fn uninterpreted<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str> {
    let start = *cursor;
    let mut depth = 0;
    loop {
        cursor.skip_while(is_word_byte);
        match cursor.peek() {
            Some(b'"' | b'`') => {
                cursor.delimited()?;
                continue;
            }
            Some(b'/') if cursor.block_comment().is_some() => continue,
            None | Some(b'\n' | b';') if depth > 0 => {
                return Err(cursor.error("expected a closing bracket"));
            }
            None | Some(b'\n' | b';') => break,
            Some(b',' | b'=' | b'{') if depth == 0 => break,
            Some(b':') if depth == 0 && cursor.rest().starts_with("::") => break,
            Some(b'(' | b'<') if depth == MAX_NESTING => {
                return Err(ParseError::new(cursor.position(), Cause::TooDeep));
            }
            Some(b'(' | b'<') => depth += 1,
            Some(b')' | b'>') if depth == 0 => {
                return Err(cursor.error("this bracket closes nothing"));
            }
            Some(b')' | b'>') => depth -= 1,
            Some(_) => {}
        }
        cursor.bump();
    }
    Ok(cursor.since(&start).trim_ascii_end())
}
