//! Windows' unwind codes for ARM64 (Microsoft's "ARM64 exception handling").
//!
//! Each code stands for one instruction of a prologue or an epilogue, so an unwinder that finds itself
//! inside one skips as many codes as have not run yet, or have run already.

mod codes;
mod packed;

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use goblin::pe::exception::{
    ARM64_PDATA_PACKED_UNWIND_FRAGMENT as FRAGMENT, ARM64_PDATA_PACKED_UNWIND_FUNCTION as PACKED,
    Arm64RuntimeFunction as Function, Arm64UnwindCode as Op, Arm64UnwindInfo as Info,
};

use crate::mir::Instr;
use crate::objects::Image;
use crate::verify::unwind::undo::{self, Code, Undo};
use crate::verify::unwind::{Entry, Handler, Refusal, Row, TableFormat, Unwinder};

pub struct UnwindCodes;

/// The codes of a prologue or an epilogue, in the order in which an unwinder runs them.
#[derive(Default)]
struct Sequence {
    /// By instruction.
    own: Vec<Vec<Undo>>,
    /// Those after `end_c`, for the prologue of the part of the function that comes first.
    chained: Vec<Undo>,
}

impl Sequence {
    fn read(info: &Info, index: u32, unwinder: &Unwinder) -> Result<Self, Refusal> {
        let listed = info.unwind_codes(index as u16);
        let mut ops = Vec::new();
        for op in listed.map_err(|_| Refusal::cut_short())? {
            match op.map_err(|_| Refusal::cut_short())?.code {
                Op::End => break,
                op => ops.push(op),
            }
        }
        let mut own = codes::steps(&ops, unwinder)?;
        let end = ops.iter().position(|op| *op == Op::EndC);
        let chained = own.split_off(end.unwrap_or(ops.len())).concat();
        Ok(Self { own, chained })
    }

    fn without(&self, skipped: usize) -> impl Iterator<Item = Undo> {
        let own = self.own[skipped..].iter().flatten();
        own.chain(&self.chained).copied()
    }

    /// Where it starts as the epilogue that ends a function. The last code stands for the return.
    fn start_before(&self, end: u32) -> u64 {
        u64::from(end).saturating_sub(4 * (self.own.len() as u64 + 1))
    }
}

fn function(entry: u64, image: &Image) -> Option<Function> {
    Some(Function {
        begin_address: image.number(entry, 4)? as u32,
        unwind_data: image.number(entry + 4, 4)? as u32,
    })
}

impl TableFormat for UnwindCodes {
    fn range(&self, entry: u64, image: &Image) -> Option<Range<u64>> {
        let function = function(entry, image)?;
        let length = match function.is_packed() {
            true => function.function_length(),
            false => {
                let info = Info::parse(image.data(function.unwind_data.into()), 0);
                info.ok()?.header.function_length()
            }
        };
        let start = u64::from(function.begin_address);
        Some(start..start + u64::from(length))
    }

    fn read(&self, entry: u64, unwinder: &Unwinder) -> Result<Entry, Refusal> {
        let function = function(entry, unwinder.image).ok_or_else(Refusal::cut_short)?;
        let (mut epilogues, mut handler) = (Vec::new(), None);
        let prologue = if function.is_packed() {
            let [own, undone] = packed::sequences(function, unwinder)?;
            let chained = Vec::new();
            match function.flag() {
                PACKED => {
                    let epilogue = Sequence {
                        own: undone,
                        chained: Vec::new(),
                    };
                    epilogues.push((epilogue.start_before(function.function_length()), epilogue));
                    Sequence { own, chained }
                }
                FRAGMENT => Sequence {
                    own: Vec::new(),
                    chained: own.concat(),
                },
                _ => return Err(Refusal::malformed("has a reserved flag")),
            }
        } else {
            let address = u64::from(function.unwind_data);
            let bytes = unwinder.image.data(address);
            let info = Info::parse(bytes, 0).map_err(|_| Refusal::cut_short())?;
            for scope in info.epilog_scopes().into_iter().flatten() {
                let scope = scope.map_err(|_| Refusal::cut_short())?;
                let epilogue = Sequence::read(&info, scope.start_index(), unwinder)?;
                // Despite its name, that is in bytes.
                epilogues.push((scope.start_offset_words().into(), epilogue));
            }
            if info.header.epilog_in_header() {
                let index =
                    (info.extension).map_or(info.header.epilog_count(), |it| it.epilog_count());
                let epilogue = Sequence::read(&info, index, unwinder)?;
                epilogues.push((
                    epilogue.start_before(info.header.function_length()),
                    epilogue,
                ));
            }
            handler = info.exception_handler.as_ref().map(|it| {
                let data = address + (bytes.len() - it.data.len()) as u64;
                Handler {
                    routine: data - 4,
                    is_indirect: false,
                    data: Some(data),
                }
            });
            Sequence::read(&info, 0, unwinder)?
        };
        let rows = rows(&prologue, &epilogues, unwinder)?;
        Ok(Entry { rows, handler })
    }

    fn address_of_call(&self, call: Range<u64>, _: &Image) -> u64 {
        call.end - 4
    }

    fn code(&self, instr: &Instr, unwinder: &Unwinder) -> Option<Code> {
        codes::of_pseudo(instr, unwinder)
    }
}

fn rows(
    prologue: &Sequence,
    epilogues: &[(u64, Sequence)],
    unwinder: &Unwinder,
) -> Result<Vec<(u64, Rc<Row>)>, Refusal> {
    let row = |codes: &Sequence, skipped| {
        undo::row(codes.without(skipped), unwinder.machine).map(Rc::new)
    };
    let (body, count) = (row(prologue, 0)?, prologue.own.len());
    let mut rows = BTreeMap::new();
    for (start, epilogue) in epilogues {
        for done in 0..=epilogue.own.len() {
            rows.insert(start + 4 * done as u64, row(epilogue, done)?);
        }
        let end = start + 4 * (epilogue.own.len() as u64 + 1);
        rows.entry(end).or_insert(Rc::clone(&body));
    }
    for done in 0..count {
        rows.insert(4 * done as u64, row(prologue, count - done)?);
    }
    rows.entry(4 * count as u64).or_insert(body);
    Ok(rows.into_iter().collect())
}
