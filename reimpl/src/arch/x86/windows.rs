//! Windows' unwind codes for x64 (Microsoft's "x64 exception handling").
//!
//! The codes describe the prologue. An unwinder knows an epilogue by its instructions.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use pe_unwind_info::x86_64::{
    FunctionEpilogInstruction as Epilogue, UnwindInfo, UnwindInfoFlags as Flags,
    UnwindOperation as Op,
};

use super::X86;
use crate::mir::Instr;
use crate::objects::Image;
use crate::reg::PhysReg;
use crate::verify::emitted::{Decoder, Encoder};
use crate::verify::unwind::undo::{self, Code, Undo};
use crate::verify::unwind::{Entry, Handler, Refusal, TableFormat, Unwinder};

/// The DWARF numbers of the general registers, in the processor's order.
const GENERAL: [u16; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];
const XMM0: u16 = 17;
const RET: u8 = 0xc3;
const MOST_LINKS: usize = 32;

pub struct UnwindCodes;

/// One `UNWIND_INFO`.
struct Info<'i> {
    info: UnwindInfo<'i>,
    /// The last of the prologue comes first. Each has the offset of the end of its instruction.
    codes: Vec<(u8, Op)>,
    /// The address of what follows the codes. The crate overlooks the padding before it.
    trailer: u64,
}

impl<'i> Info<'i> {
    fn of(entry: u64, image: &'i Image) -> Result<Self, Refusal> {
        let address = image.number(entry + 8, 4).ok_or_else(Refusal::cut_short)?;
        let bytes = image.data(address);
        let info = UnwindInfo::parse(bytes).ok_or_else(|| match bytes.first() {
            Some(first) if first & 7 == 3 => Refusal::Unfollowed("is of version 3"),
            _ => Refusal::malformed("has no valid header"),
        })?;
        let (mut ops, mut codes) = (info.unwind_operations(), Vec::new());
        while ops.unwind_code().is_some() {
            match ops.next() {
                Some((_, Op::EpilogInformation(_))) => {}
                Some(code) => codes.push(code),
                None => return Err(Refusal::malformed("has a code that means nothing")),
            }
        }
        let trailer = address + 4 + 2 * u64::from(info.unwind_codes_len).next_multiple_of(2);
        Ok(Self {
            info,
            codes,
            trailer,
        })
    }

    /// What undoes the prologue up to an offset.
    fn steps(&self, offset: u64, unwinder: &Unwinder) -> Result<Vec<Undo>, Refusal> {
        let general = |number: u8| unwinder.register(GENERAL[usize::from(number & 15)]);
        let is_past = offset >= self.info.prolog_size.into();
        let done = (self.codes.iter()).filter(|code| is_past || u64::from(code.0) <= offset);
        let bias = self.info.frame_register_offset();
        let frame = match self.info.frame_register_raw() {
            0 => None,
            number => Some(Undo::From(general(number)?, -i64::from(bias))),
        };
        // The crate gives an offset only added to the frame's base, which this makes 0.
        let origin = |_| frame.map_or(0, |_| bias.into());
        let place = |offset| self.info.resolve_offset(origin, offset) as i64;
        let has_frame = is_past || done.clone().any(|it| matches!(it.1, Op::RestoreSPFromFP));
        let base = frame.filter(|_| has_frame);
        let base = base.unwrap_or(Undo::From(unwinder.machine.stack_pointer, 0));
        let (mut saves, mut steps) = (
            vec![base],
            vec![Undo::From(unwinder.machine.stack_pointer, 0)],
        );
        for &(_, op) in done {
            match op {
                Op::PopNonVolatile(reg) => steps.extend(pop(general(reg as u8)?)),
                Op::UnStackAlloc(bytes) => steps.push(Undo::Add(bytes.into())),
                Op::RestoreSPFromFP => {
                    steps.push(frame.ok_or_else(|| Refusal::malformed("names no frame register"))?)
                }
                Op::ReadNonVolatile(reg, at) => {
                    saves.push(Undo::Load(general(reg as u8)?, place(at)))
                }
                Op::ReadXMM(reg, at) => {
                    saves.push(Undo::Load(unwinder.register(XMM0 + reg as u16)?, place(at)))
                }
                Op::PopMachineFrame { .. } => {
                    return Err(Refusal::Unfollowed("pops a machine frame"));
                }
                Op::EpilogInformation(_) => {}
            }
        }
        // Saves count from the frame's base, wherever they stand among the codes.
        Ok(match saves.len() {
            1 => steps.split_off(1),
            _ => [saves, steps].concat(),
        })
    }
}

fn pop(reg: PhysReg) -> [Undo; 2] {
    [Undo::Load(reg, 0), Undo::Add(8)]
}

impl TableFormat for UnwindCodes {
    fn range(&self, entry: u64, image: &Image) -> Option<Range<u64>> {
        Some(image.number(entry, 4)?..image.number(entry + 4, 4)?)
    }

    fn read(&self, entry: u64, unwinder: &Unwinder) -> Result<Entry, Refusal> {
        let mut chain = vec![Info::of(entry, unwinder.image)?];
        while let Some(last) = chain
            .last()
            .filter(|it| it.info.flags().contains(Flags::CHAININFO))
        {
            if chain.len() > MOST_LINKS {
                return Err(Refusal::malformed("has a chain without an end"));
            }
            chain.push(Info::of(last.trailer, unwinder.image)?);
        }
        let (own, primary) = (&chain[0], &chain[chain.len() - 1]);
        let ends = own.codes.iter().map(|code| code.0);
        let offsets = BTreeSet::from_iter(ends.chain([0, own.info.prolog_size]).map(u64::from));
        let row = |offset| {
            let mut steps = own.steps(offset, unwinder)?;
            for earlier in &chain[1..] {
                steps.extend(earlier.steps(u64::MAX, unwinder)?);
            }
            Ok((offset, Rc::new(undo::row(steps, unwinder.machine)?)))
        };
        // One flag is for the search, and the other for the cleanups.
        let has_handler = primary
            .info
            .flags()
            .contains(Flags::EHANDLER | Flags::UHANDLER);
        Ok(Entry {
            rows: offsets.into_iter().map(row).collect::<Result<_, _>>()?,
            handler: has_handler.then_some(Handler {
                routine: primary.trailer,
                is_indirect: false,
                data: Some(primary.trailer + 4),
            }),
        })
    }

    /// It is the return address itself, which is why llc puts a `nop` or an `int3` after some calls.
    fn address_of_call(&self, call: Range<u64>, image: &Image) -> u64 {
        let decoder = Decoder {
            is_64_bit: true,
            features: String::new(),
            separator: &[],
            granule: 1,
            has_data: false,
            is_little_endian: true,
        };
        call.start + X86.length(image.code(call.start), &decoder) as u64
    }

    fn skips_handler(&self, entry: u64, address: u64, image: &Image) -> bool {
        let Ok(Info { info, .. }) = Info::of(entry, image) else {
            return false;
        };
        let (code, frame) = (image.code(address), info.frame_register());
        // The crate takes any jump for a tail call. With a frame register, a real epilogue pops that.
        let is_telling = |it: &Epilogue| frame.is_none() || matches!(it, Epilogue::Pop(_));
        let epilogue = Epilogue::parse_sequence(code, frame);
        code.first() == Some(&RET) || epilogue.is_ok_and(|it| it.iter().any(is_telling))
    }

    fn code(&self, instr: &Instr, unwinder: &Unwinder) -> Option<Code> {
        let tables = unwinder.machine.tables;
        let reg = || Some(PhysReg(instr.imm(0)?.try_into().ok()?));
        Some(Code::Steps(match tables.opcode_name(instr.opcode) {
            "SEH_PushReg" => pop(reg()?).into(),
            "SEH_StackAlloc" => vec![Undo::Add(instr.imm(0)?)],
            "SEH_SetFrame" => vec![Undo::From(reg()?, -instr.imm(1)?)],
            "SEH_SaveReg" | "SEH_SaveXMM" => vec![Undo::Load(reg()?, instr.imm(1)?)],
            _ => return None,
        }))
    }
}
