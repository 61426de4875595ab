//! Reads a memory operand.

use super::cursor::Cursor;
use super::error::Result;
use super::operand::{frame_ref, uninterpreted};
use crate::mir::ir::Value;
use crate::mir::{Atomicity, MemBase, MemOperand};

pub(super) fn mem_operand(outer: &mut Cursor, pointer_bytes: u64) -> Result<MemOperand> {
    let mut cursor = *outer;
    let mut operand = MemOperand {
        text: uninterpreted(outer)?.into(),
        load: false,
        store: false,
        volatile: false,
        invariant: false,
        dereferenceable: false,
        atomicity: Atomicity::NotAtomic,
        size: None,
        base: MemBase::Unknown,
        offset: 0,
    };
    cursor.expect(b'(')?;
    loop {
        match cursor.peek() {
            None | Some(b',' | b')' | b'\n') => break,
            Some(b'"') => drop(cursor.delimited()?),
            Some(b'(') => {
                cursor.bump();
                operand.size = type_bytes(
                    cursor.take_while(|byte| byte != b')' && byte != b'\n'),
                    pointer_bytes,
                );
                cursor.expect(b')')?;
            }
            Some(_) => keyword(&mut cursor, &mut operand)?,
        }
        cursor.skip_blanks();
    }
    if !operand.load && !operand.store {
        return Err(cursor.error("a memory operand must say `load` or `store`"));
    }
    Ok(operand)
}

fn keyword(cursor: &mut Cursor, operand: &mut MemOperand) -> Result<()> {
    let start = *cursor;
    match cursor.word() {
        // Old versions print an offset even where there is no base.
        "" if cursor.peek() == Some(b'+') => operand.offset = offset(cursor)?,
        "" => return Err(start.error("unexpected character in a memory operand")),
        "load" => operand.load = true,
        "store" => operand.store = true,
        "volatile" => operand.volatile = true,
        "invariant" => operand.invariant = true,
        "dereferenceable" => operand.dereferenceable = true,
        "unordered" => operand.atomicity = Atomicity::Unordered,
        "monotonic" | "acquire" | "release" | "acq_rel" | "seq_cst" => {
            operand.atomicity = Atomicity::Ordered
        }
        "syncscope" => {
            cursor.expect(b'(')?;
            cursor.name()?;
            cursor.expect(b')')?;
        }
        "from" | "into" | "on" => {
            cursor.skip_blanks();
            operand.base = base(cursor)?;
            operand.offset = offset(cursor)?;
        }
        word => operand.size = word.parse().ok().or(operand.size),
    }
    Ok(())
}

fn base(cursor: &mut Cursor) -> Result<MemBase> {
    let start = *cursor;
    if let Some(id) = frame_ref(cursor)? {
        return Ok(MemBase::Frame(id));
    }
    if cursor.eat_prefix("%ir.") {
        return Ok(MemBase::Ir(Value::Local(cursor.name()?.into())));
    }
    if cursor.eat(b'@') {
        return Ok(MemBase::Ir(Value::Global(cursor.name()?.into())));
    }
    if cursor.peek() == Some(b'`') {
        return super::ir::read_constant(cursor.delimited()?, start.position()).map(MemBase::Ir);
    }
    let word = cursor.word();
    cursor.skip_blanks();
    Ok(match word {
        "unknown-address" => MemBase::Unknown,
        "stack" => MemBase::Stack,
        "got" => MemBase::Got,
        "jump-table" => MemBase::JumpTable,
        "constant-pool" => MemBase::ConstantPool,
        "call-entry" => {
            cursor.bump();
            MemBase::CallEntry(cursor.name()?.into())
        }
        "custom" => cursor.name().map(|_| MemBase::Custom)?,
        _ => return Err(start.error("expected an IR value, a stack object or a kind of memory")),
    })
}

fn offset(cursor: &mut Cursor) -> Result<i64> {
    let sign = if cursor.eat_token(b'+') {
        1
    } else if cursor.eat_token(b'-') {
        -1
    } else {
        return Ok(0);
    };
    let start = *cursor;
    let amount: i128 = cursor
        .word()
        .parse()
        .map_err(|_| start.error("expected an offset"))?;
    Ok((amount as i64).wrapping_mul(sign))
}

/// The size of a low-level type: `s32`, `p0` or `<4 x s32>`.
fn type_bytes(ty: &str, pointer_bytes: u64) -> Option<u64> {
    let ty = ty.trim_matches([' ', '<', '>']);
    let (count, element) = ty.split_once(" x ").unwrap_or(("1", ty));
    let bits = match element.split_at_checked(1)? {
        // x86's address spaces for 32-bit and 64-bit pointers.
        ("p", "270" | "271") => 32,
        ("p", "272") => 64,
        ("p", _) => pointer_bytes * 8,
        (_, bits) => bits.parse().ok()?,
    };
    Some(count.parse::<u64>().ok()?.checked_mul(bits)?.div_ceil(8))
}
