//! What x86's moves, additions, loads and stores do.

mod bits;
mod bitwise;
mod control;
mod encoding;
mod facts;
mod flags;
mod folding;
mod frame;
mod integer;
mod memory;
mod vector;
mod widths;
mod x87;

use super::X86;
use super::abi::is_allocating_probe;
use crate::mir::Instr;
use crate::reg::{PhysReg, RegSet};
use crate::target::{Tables, Target};
use crate::verify::effect::{
    Bits, Decoder, Effect, Expr, Inputs, Isa, Location, Mark, Signature, Sum,
};

/// Base, scale, index, displacement and segment.
const ADDRESS_OPERANDS: usize = 5;
const EQUAL: i64 = 4;
const NOT_EQUAL: i64 = 5;

impl Isa for X86 {
    fn decode(&self, d: &mut Decoder) {
        let is_vector = |reg| d.machine.tables.reg_name(reg).starts_with("xmm");
        if !d.name.starts_with('V') && d.instr.defs().any(|def| is_vector(def.reg)) {
            d.emit(Effect::KeepsUpperBits);
        }
        if d.desc().is_call() || d.desc().is_return() {
            control(d)
        } else {
            operation(d)
        }
    }

    fn result_bits(&self, inputs: &Inputs) -> Option<Bits> {
        bits::result(inputs)
    }

    fn is_aligned_form(&self, opcode: &str) -> Option<bool> {
        let is_any = |stems: [&str; 2]| stems.iter().any(|stem| opcode.contains(stem));
        match is_any(["MOVAP", "MOVDQA"]) {
            true => Some(true),
            false => is_any(["MOVUP", "MOVDQU"]).then_some(false),
        }
    }

    fn unusable_registers(&self, function: &Signature) -> RegSet {
        encoding::unusable_registers(function)
    }

    fn prefix_clash(&self, instr: &Instr, tables: &Tables) -> Option<[PhysReg; 2]> {
        encoding::rex_clash(instr, tables)
    }

    fn share_hardware(&self, one: PhysReg, other: PhysReg, tables: &Tables) -> bool {
        encoding::share_a_word(one, other, tables)
    }

    fn zero_extends_into(&self, reg: PhysReg, target: &Target) -> Option<PhysReg> {
        let name = target.tables.reg_name(reg);
        let is_32_bit = name.starts_with('e') || name.starts_with('r') && name.ends_with('d');
        let wider = target.tables.super_regs(reg).first();
        wider
            .copied()
            .filter(|_| is_32_bit && target.triple.is_64_bit())
    }

    /// x86-64 never allocates ah and its like, so a result in al takes all of rax.
    fn takes_whole_register(&self, _: PhysReg, target: &Target) -> bool {
        target.triple.is_64_bit()
    }

    fn tuple_indices(&self) -> &'static [&'static str] {
        &["sub_mask_", "sub_t"]
    }

    fn absent_classes(&self, function: &Signature) -> Vec<&'static str> {
        let mut classes = function.lacking(&[("vr256x", "avx"), ("vr512", "avx512f")]);
        classes.extend((!function.target.triple.is_64_bit()).then_some("gr64"));
        classes
    }

    /// Memory holds the symbol's own address only in the linker's tables.
    fn calls_through_variable(&self, call: &Instr, tables: &Tables) -> bool {
        let flags = call.symbol().map_or("", |symbol| &symbol.target_flags);
        tables.desc(call.opcode).may_load()
            && !flags.contains("got")
            && !flags.contains("dllimport")
    }
}

fn control(d: &mut Decoder) {
    match d.name {
        "RET" | "RETI32" | "RETI64" | "RETIL" | "RETIQ" | "LRETI32" | "LRETI64" => {
            d.emit(Effect::Releases(d.imm(0)))
        }
        // With an error code, the return address is not where a call would put it.
        "IRET" | "IRET32" | "IRET64" | "UIRET" => {
            d.emit(Effect::ReturnsTo(Sum::of(d.machine.link)));
            d.emit(Effect::Releases(d.imm(0)));
        }
        // On x86-64 the routine only probes, and the caller then subtracts the same size.
        "CALL64pcrel32"
            if ["__chkstk", "___chkstk_ms", "__rust_probestack"]
                .iter()
                .any(|routine| d.calls(routine)) =>
        {
            d.keep(d.named("rax"))
        }
        "CALLpcrel32" if d.calls("__rust_probestack") => d.keep(d.named("eax")),
        // It pops the sizes of the frame and of the arguments.
        "CALLpcrel32"
            if d.instr
                .symbol()
                .is_some_and(|it| &*it.name == "__morestack") =>
        {
            d.move_stack(8)
        }
        // On 32-bit Windows it also moves the stack.
        "CALLpcrel32"
            if d.instr
                .symbol()
                .is_some_and(|symbol| is_allocating_probe(&symbol.name)) =>
        {
            d.set(d.machine.stack_pointer, d.stack() - Sum::of(d.named("eax")))
        }
        name if name.starts_with("TCRETURN") => {
            if !d.is_zero(if name.starts_with("TCRETURNmi") { 5 } else { 1 }) {
                d.cannot_follow(
                    "moves the stack by an amount that is settled only when it is expanded",
                );
            }
        }
        _ => memory_operation(d),
    }
}

fn operation(d: &mut Decoder) {
    let word = d.word();
    match d.name {
        "PUSH32r" | "PUSH64r" | "PUSHP64r" | "PUSH32rmr" | "PUSH64rmr" | "PUSH32i" | "PUSH32i8"
        | "PUSHi32" | "PUSH64i8" | "PUSH64i32" => push(d, 1),
        "PUSH2" | "PUSH2P" => push(d, 2),
        "POP32r" | "POP64r" | "POPP64r" | "POP32rmr" | "POP64rmr" => pop(d, 1),
        "POP2" | "POP2P" => pop(d, 2),
        "POPF32" | "POPF64" | "POP32rmm" | "POP64rmm" => d.move_stack(word),
        name if name.starts_with("PUSH") && !name.contains("16") => {
            if name.ends_with("rmm") {
                d.emit(Effect::Reads(address(d, 0)));
            }
            d.emit(Effect::Writes(d.stack() + -word, Some(word)));
            d.move_stack(-word);
        }
        "LEAVE" | "LEAVE64" => {
            let frame_pointer = d.machine.frame_pointers[0];
            d.load(frame_pointer, Sum::of(frame_pointer), word);
            d.set(d.machine.stack_pointer, Sum::of(frame_pointer) + word);
        }
        "XCHG64rr" | "XCHG32rr" => {
            d.copy(0, 3);
            d.copy(1, 2);
        }
        "XCHG64rm" | "XCHG32rm" => {
            let size = if d.name == "XCHG64rm" { 8 } else { 4 };
            d.load(0, address(d, 2), size);
            d.store(1, address(d, 2), size);
        }
        "MOV64rr_REV" | "MOV32rr_REV" | "MOV64ri" | "MOV64ri32" | "MOV32ri" => d.copy(0, 1),
        "MOV32ri64" if d.instr.imm(1).is_some() => {
            d.set(0, Sum::constant((d.imm(1) as u32).into()))
        }
        "ADD64ri8" | "ADD64ri32" | "ADD64rr" | "ADD32ri8" | "ADD32ri" | "ADD32rr" => {
            d.set(0, d.value(1) + d.value(2))
        }
        "SUB64ri8" | "SUB64ri32" | "SUB64rr" | "SUB32ri8" | "SUB32ri" | "SUB32rr" => {
            d.set(0, d.value(1) - d.value(2))
        }
        "AND64ri8" | "AND64ri32" | "AND32ri8" | "AND32ri" => d.set(0, Expr::BitsOf(1.into())),
        "LEA64r" | "LEA32r" | "LEA64_32r" => d.set(0, address(d, 1)),
        // Swift tags the frame pointer that it saves in an asynchronous frame.
        "BTS64ri8" | "OR64rm" if d.instr.frame_setup => d.emit(Effect::Marks(d.reg(0), Mark::Tag)),
        "BTR64ri8" if d.instr.frame_destroy => d.emit(Effect::Unmarks(d.reg(0), Mark::Tag)),
        // A stack probe touches memory and leaves it as it was.
        "XOR32mi" | "XOR32mi8" | "XOR64mi8" | "XOR64mi32" | "OR32mi" | "OR32mi8" | "OR64mi8"
        | "OR64mi32" | "OR32mi8Locked"
            if d.is_zero(ADDRESS_OPERANDS) => {}
        "CMP64rr" | "CMP32rr" => d.compare(0, 1),
        "JCC_1" if matches!(d.imm(1), EQUAL | NOT_EQUAL) => d.branch(0, d.imm(1) == EQUAL),
        "VZEROUPPER" => d.emit(Effect::ChangesOnlyUpperBits),
        "STACKALLOC_W_PROBING" => d.set(d.machine.stack_pointer, d.stack() - d.value(0)),
        _ => data_move(d),
    }
}

fn push(d: &mut Decoder, count: usize) {
    let word = d.word();
    for index in 0..count {
        d.store(index, d.stack() + -word * (index as i64 + 1), word);
    }
    d.move_stack(-word * count as i64);
}

fn pop(d: &mut Decoder, count: usize) {
    let word = d.word();
    for index in 0..count {
        d.load(Location::from(index), d.stack() + word * index as i64, word);
    }
    d.move_stack(word * count as i64);
}

/// That of the five operands from `first`.
pub(super) fn address(d: &Decoder, first: usize) -> Sum {
    let index = d.value(first + 2) * d.instr.imm(first + 1).unwrap_or(1);
    d.value(first) + index + d.value(first + 3) + d.value(first + 4)
}

fn data_move(d: &mut Decoder) {
    let (stem, form) = d.name.split_at(d.name.len().saturating_sub(2));
    match (whole_move_size(stem), form) {
        (Some(size), "rm" | "km") => d.load(0, address(d, 1), size),
        (Some(size), "mr" | "mk") => d.store(ADDRESS_OPERANDS, address(d, 0), size),
        (Some(_), "rr" | "kk") => d.copy(0, 1),
        // A tile's index register is a stride.
        _ if d.name.contains("TILE") => {}
        _ => memory_operation(d),
    }
}

fn memory_operation(d: &mut Decoder) {
    let mut runs = d.desc().operands.windows(ADDRESS_OPERANDS);
    if let Some(first) = runs.position(|run| run.iter().all(|operand| operand.is_memory)) {
        d.access(address(d, first));
    }
}

/// The size of a move that takes all of its register.
fn whole_move_size(stem: &str) -> Option<i64> {
    match stem {
        "MOV64" | "KMOVQ" => return Some(8),
        "MOV32" | "KMOVD" => return Some(4),
        "MOV16" | "KMOVW" => return Some(2),
        "MOV8" => return Some(1),
        _ => {}
    }
    let stem = stem.strip_prefix('V').unwrap_or(stem);
    let kinds = ["MOVAPS", "MOVUPS", "MOVAPD", "MOVUPD", "MOVDQA", "MOVDQU"];
    let width = kinds.iter().find_map(|kind| stem.strip_prefix(kind))?;
    match width.trim_start_matches(|digit: char| digit.is_ascii_digit()) {
        "" | "Z128" => Some(16),
        "Y" | "Z256" => Some(32),
        "Z" => Some(64),
        _ => None,
    }
}
