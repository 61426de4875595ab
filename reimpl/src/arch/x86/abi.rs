//! The System V psABIs for x86-64 and i386, and Microsoft's conventions.
//!
//! lld makes no range-extension thunks for x86.

use super::X86;
use super::quirks::Quirks;
use crate::mir::ir::{CallConv, FloatKind, Param, Type};
use crate::mir::{Function, Instr, Operand};
use crate::target::Target;
use crate::verify::semantics::{
    Abi, Following, FuncletCall, Kind, Machine, Pops, Roles, Signature, StackAlignment,
    TableLimits, UnitSet,
};

/// x86-64 psABI, "Registers", and the figure "Register Usage".
const SYSTEM_V: &str = "rbx rbp r12-15";
/// Microsoft, "x64 calling convention", "Caller/callee saved registers".
const WINDOWS: &str = "rbx rbp rdi rsi r12-15 xmm6-15";
/// i386 psABI, "Registers", and the table "Register Usage".
const I386: &str = "ebx ebp esi edi";

impl Abi for X86 {
    fn roles(&self, target: &Target) -> Roles {
        let triple = &target.triple;
        let (stack_pointer, link, frame_pointers, cfa_offset): (_, _, &[&str], _) =
            match triple.is_64_bit() {
                true => ("rsp", "rip", &["rbp", "rbx"], 8),
                false => ("esp", "eip", &["ebp", "esi"], 4),
            };
        Roles {
            stack_pointer,
            link,
            call_pushes_return_address: true,
            cfa_offset,
            narrow_pointers: triple.is_x32(),
            frame_pointers,
            landing_pad: if triple.is_64_bit() {
                &["rax", "rdx"]
            } else {
                &["eax", "edx"]
            },
            unjudged: &["ssp", "rsp", "rip"],
            ..Roles::default()
        }
    }

    fn masks_of_psabi(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("csr_64 csr_64_swifterror", SYSTEM_V),
            ("csr_win64 csr_win64_nosse csr_win64_swifterror", WINDOWS),
            ("csr_32", I386),
        ]
    }

    fn masks_of_helpers(&self) -> &'static [&'static str] {
        &["_tls_", "cfguard"]
    }

    fn other_conventions(&self) -> &'static [CallConv] {
        &[
            CallConv::WIN64,
            CallConv::X86_64_SYSV,
            CallConv::X86_STDCALL,
            CallConv::X86_FASTCALL,
            CallConv::X86_THISCALL,
            CallConv::X86_VECTORCALL,
        ]
    }

    fn optional_banks(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("sse", "zmm0-15"),
            ("avx512f", "zmm16-31 k0-7"),
            ("egpr", "r16-31"),
        ]
    }

    fn register_alias(&self, name: &str, _: &Target) -> Option<String> {
        match name {
            "flags" => Some("eflags".to_owned()),
            _ => Some(format!("r{}b", name.strip_prefix('r')?.strip_suffix('l')?)),
        }
    }

    /// Microsoft's frame pointer may point anywhere into the frame.
    fn has_frame_records(&self, function: &Signature) -> bool {
        let triple = &function.target.triple;
        !triple.is_64_bit() || !triple.is_windows() && !triple.has("uefi")
    }

    fn preserved(&self, function: &Signature, machine: &Machine) -> UnitSet {
        let mut units = match llvm_masks(function) {
            Some(names) => machine.named_mask(names),
            None => machine.listed(match function.convention {
                _ if !function.target.triple.is_64_bit() => I386,
                _ if is_win64(function) => WINDOWS,
                _ => SYSTEM_V,
            }),
        };
        if keeps_apx_pair(function, machine) {
            units.union_with(&machine.listed("r30 r31"));
        }
        if !function.has_feature("sse") {
            units.difference_with(&machine.listed("zmm0-15"));
        }
        if function.has_swift_error() {
            units.difference_with(&machine.listed("r12"));
        }
        units
    }

    /// On an interrupt, the processor saves only the
    /// flags and the return address. GCC and clang leave the x87 and MMX registers to the author.
    fn handler_preserves(&self, function: &Signature, machine: &Machine) -> Option<UnitSet> {
        if function.convention != CallConv::X86_INTR {
            return None;
        }
        let lists: &[(&str, &str)] = match function.target.triple.is_64_bit() {
            true => &[
                ("", "rax rbx rcx rdx rsi rdi rbp r8-15"),
                ("sse", "xmm0-15"),
                ("avx", "ymm0-15"),
                ("avx512f", "zmm0-31 k0-7"),
                ("egpr", "r16-31"),
            ],
            false => &[
                ("", "eax ebx ecx edx esi edi ebp"),
                ("sse", "xmm0-7"),
                ("avx", "ymm0-7"),
                ("avx512f", "zmm0-7 k0-7"),
            ],
        };
        Some(machine.listed_for(function, lists))
    }

    /// x86-64 psABI, "The Stack Frame". Windows, UEFI and i386 have none.
    fn red_zone(&self, function: &Signature) -> i64 {
        let is_granted = function.target.triple.is_64_bit()
            && !function.target.triple.is_windows()
            && !function.target.triple.has("uefi")
            && !function.has_attribute("noredzone");
        if is_granted { 128 } else { 0 }
    }

    /// Each psABI's "The Stack Frame" has 16 bytes at a call. On i386 only Linux and Darwin have
    /// followed that. For an interrupt, a 64-bit processor aligns the stack and then pushes five
    /// words and any error code, and a 32-bit one leaves it as it is.
    fn stack_alignment(&self, function: &Signature, machine: &Machine) -> StackAlignment {
        let (triple, word) = (&function.target.triple, machine.word);
        let is_wide = triple.is_64_bit()
            || triple.is_darwin()
            || ["linux", "kfreebsd", "nacl"]
                .iter()
                .any(|os| triple.has(os));
        let stated = (function
            .module
            .ir
            .module_flags
            .get("override-stack-alignment"))
        .or(function.target.options.get("stack-alignment"))
        .and_then(|bytes| bytes.parse().ok())
        .filter(|bytes: &u64| bytes.is_power_of_two());
        let usual = StackAlignment {
            pushed: word,
            ..StackAlignment::always(stated.unwrap_or(if is_wide { 16 } else { 4 }))
        };
        let is_handler = function.convention == CallConv::X86_INTR;
        if function.has_attribute("stackrealign")
            || function.has_attribute("alignstack")
            || is_handler && !triple.is_64_bit()
        {
            return usual.forced(function, word as u64);
        }
        match is_handler {
            true => StackAlignment {
                at_entry: 16,
                pushed: 5 * word + self.pops(function).least,
                ..usual
            },
            false => usual,
        }
    }

    /// In 64-bit System V code, a structure that is passed by value lies at a multiple of its
    /// alignment from the stack pointer.
    fn argument_alignment(&self, call: &Signature) -> Option<u64> {
        let is_system_v = call.target.triple.is_64_bit()
            && matches!(
                call.convention,
                CallConv::C | CallConv::FAST | CallConv::X86_64_SYSV
            )
            && !is_win64(call);
        let copied = (call.params.iter().map(|param| &param.attributes))
            .filter(|it| is_system_v && it.has("byval"));
        let stated = copied.filter_map(|it| it.get("alignstack").or(it.get("align"))?.parse().ok());
        stated.filter(|bytes: &u64| bytes.is_power_of_two()).max()
    }

    fn pops(&self, function: &Signature) -> Pops {
        let is_64_bit = function.target.triple.is_64_bit();
        match function.convention {
            // The handler takes the error code off the stack.
            CallConv::X86_INTR if function.params.len() == 2 => {
                Pops::exactly(if is_64_bit { 8 } else { 4 })
            }
            // Even with variable arguments, which a thunk has that passes them all on.
            _ if self.is_popping_convention(function) => argument_bytes(function),
            _ if !function.var_arg
                && function.guarantees_tail_calls()
                && may_guarantee_tail_calls(function) =>
            {
                tail_call_bytes(function)
                    .map_or_else(|| Pops::up_to(function.argument_bound()), Pops::exactly)
            }
            _ if is_64_bit || may_guarantee_tail_calls(function) => Pops::NOTHING,
            _ => result_address_bytes(function),
        }
    }

    /// A handler makes up for its error code with one more word.
    fn padding_above_frame(&self, function: &Signature) -> u64 {
        let has_error_code =
            function.convention == CallConv::X86_INTR && function.params.len() == 2;
        8 * u64::from(has_error_code && function.target.triple.is_64_bit())
    }

    fn counts_arguments_from_entry(&self, function: &Signature) -> bool {
        function.convention == CallConv::X86_INTR
            && Quirks::of(function.target).handlers_count_from_entry
    }

    fn is_popping_convention(&self, function: &Signature) -> bool {
        use CallConv as Cc;
        !function.target.triple.is_64_bit()
            && matches!(
                function.convention,
                Cc::X86_STDCALL | Cc::X86_FASTCALL | Cc::X86_THISCALL | Cc::X86_VECTORCALL
            )
    }

    /// Microsoft's 64-bit arithmetic is stdcall, and a 128-bit result is returned in memory.
    fn routine_pops(&self, name: &str, target: &Target) -> Pops {
        let may_be_wide = name.ends_with('l')
            || ["tf", "ti", "128", "_16"]
                .iter()
                .any(|part| name.contains(part));
        match name {
            _ if target.triple.is_64_bit() => Pops::NOTHING,
            "_alldiv" | "_aulldiv" | "_allrem" | "_aullrem" | "_allmul" => Pops::exactly(16),
            _ if may_be_wide => Pops::up_to(Some(4)),
            _ => Pops::NOTHING,
        }
    }

    /// llc either puts the bytes back at once, or tells the unwind table that they are gone.
    fn popped_before(
        &self,
        following: Following,
        function: &Function,
        machine: &Machine,
    ) -> Option<i64> {
        let is_silent =
            |instr: &Instr| matches!(machine.kind(instr), Kind::UnwindLabel | Kind::Annotation);
        let mut code = following.map(|it| it.0).filter(|instr| !is_silent(instr));
        let (next, after) = (code.next()?, code.next());
        let adjustment = |instr: &Instr| match (machine.kind(instr), instr.operands.first()) {
            (Kind::Cfi, Some(Operand::Other(text))) => {
                text.strip_prefix("adjust_cfa_offset ")?.parse::<i64>().ok()
            }
            _ => None,
        };
        if let Some(amount) = adjustment(next) {
            return amount.checked_neg();
        }
        // A subtraction that the table is told of makes room for the next call.
        let subtracts =
            machine.opcode(next).starts_with("SUB") && next.reg(0) == Some(machine.stack_pointer);
        if subtracts && after.and_then(adjustment).is_none() {
            return next.imm(2);
        }
        // With a frame pointer, the table says nothing about the stack pointer.
        let mut prologue = function
            .instrs()
            .take_while(|instr| !machine.is_call(instr));
        let sets_frame_pointer = |instr: &Instr| {
            instr.frame_setup
                && machine.opcode(instr).starts_with("MOV")
                && instr.reg(0) == Some(machine.frame_pointers[0])
        };
        (!prologue.any(sets_frame_pointer)).then_some(0)
    }

    fn has_computed_mask(&self, function: &Signature) -> bool {
        function.convention == CallConv::X86_REGCALL
            || function.has_attribute("no_caller_saved_registers")
    }

    fn is_return_helper(&self, routine: &str) -> bool {
        routine.starts_with("__x86_return_thunk")
    }

    fn has_object_for_frame_address(&self, function: &Signature) -> bool {
        function.target.triple.is_windows() && function.target.triple.is_64_bit()
    }

    /// Microsoft, "x64 exception handling". A funclet's second argument is the establisher frame, and
    /// the runtime looks for that in the argument's home when the funclet throws.
    fn funclet_call(&self, target: &Target, _: bool) -> Option<FuncletCall> {
        (target.triple.is_windows() && target.triple.is_64_bit()).then_some(FuncletCall {
            frame: Some("rdx"),
            frame_home: Some(16),
            restores_pointers: false,
            owned: 40,
            continuation: "rax",
        })
    }

    /// The unwinder takes the establisher frame from the frame register and its offset in the table.
    fn frame_pointer_height(&self, function: &Function, machine: &Machine) -> Option<i64> {
        let mut instrs = function.instrs();
        instrs
            .find(|it| machine.opcode(it) == "SEH_SetFrame")?
            .imm(1)
    }

    /// After a catch, 32-bit Windows hands over other values in esp and ebp.
    fn pads_rebuild_frame(&self, target: &Target) -> bool {
        target.triple.is_windows() && !target.triple.is_64_bit()
    }

    /// Each psABI's table "DWARF Register Number Mapping".
    fn dwarf_register(&self, number: u16, target: &Target) -> Option<String> {
        let names = match target.triple.is_64_bit() {
            true => "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip",
            // Darwin's `.eh_frame` has these two the other way round.
            false if target.triple.is_darwin() => "eax ecx edx ebx ebp esp esi edi eip",
            false => "eax ecx edx ebx esp ebp esi edi eip",
        };
        let vectors = if target.triple.is_64_bit() {
            17..33
        } else {
            21..29
        };
        match vectors.contains(&number) {
            true => Some(format!("xmm{}", number - vectors.start)),
            false if (130..146).contains(&number) => Some(format!("r{}", number - 114)),
            false => names.split(' ').nth(number.into()).map(str::to_owned),
        }
    }

    fn table_limits(&self, function: &Signature) -> TableLimits {
        let triple = &function.target.triple;
        TableLimits {
            epilogue: (triple.is_darwin() || triple.is_windows() || triple.is_coff())
                .then_some("x86's unwind tables for Darwin and Windows do not describe epilogues"),
            ..TableLimits::default()
        }
    }
}

/// The routines with which 32-bit Windows makes a large frame, of the size in eax.
pub(super) fn is_allocating_probe(routine: &str) -> bool {
    matches!(routine, "_chkstk" | "_alloca")
}

fn is_win64(function: &Signature) -> bool {
    let triple = &function.target.triple;
    match function.convention {
        CallConv::X86_64_SYSV => false,
        CallConv::WIN64 => true,
        _ => triple.is_windows() || triple.has("uefi"),
    }
}

/// Microsoft's convention makes r30 and r31 nonvolatile. An LLVM from before that rule is not held to it.
fn keeps_apx_pair(function: &Signature, machine: &Machine) -> bool {
    let extends_windows = |names: &[&str]| names.iter().any(|name| name.contains("win64"));
    function.target.triple.is_64_bit()
        && is_win64(function)
        && function.has_feature("egpr")
        && machine.tables.mask("csr_win64_apx").is_some()
        && llvm_masks(function).is_none_or(extends_windows)
}

/// The masks, first choice first, of a convention that no psABI defines.
fn llvm_masks(function: &Signature) -> Option<&'static [&'static str]> {
    let [sse, avx, avx512] = ["sse", "avx", "avx512f"].map(|feature| function.has_feature(feature));
    let windows = function.target.triple.is_windows();
    let convention = match function.convention {
        _ if function.has_attribute("no_callee_saved_registers") => CallConv::GHC,
        _ if function.has_attribute("no_caller_saved_registers") => CallConv::X86_INTR,
        convention => convention,
    };
    Some(match (convention, function.target.triple.is_64_bit()) {
        (CallConv::GHC | CallConv::HIPE, _) => &[],
        (CallConv::X86_INTR, false) if avx512 => &["csr_32_allregs_avx512"],
        (CallConv::X86_INTR, false) if avx => &["csr_32_allregs_avx"],
        (CallConv::X86_INTR, false) if sse => &["csr_32_allregs_sse"],
        (CallConv::X86_INTR, false) => &["csr_32_allregs"],
        (CallConv::X86_REGCALL, false) => &["csr_32_regcall"],
        (_, false) => return None,
        (CallConv::X86_INTR, _) if avx512 => &["csr_64_allregs_avx512"],
        (CallConv::X86_INTR | CallConv::ANY_REG, _) if avx => &["csr_64_allregs_avx"],
        (CallConv::X86_INTR | CallConv::ANY_REG, _) => &["csr_64_allregs"],
        (CallConv::PRESERVE_MOST, _) if windows => &["csr_win64_rt_mostregs", "csr_64_rt_mostregs"],
        (CallConv::PRESERVE_MOST, _) => &["csr_64_rt_mostregs"],
        (CallConv::PRESERVE_ALL, _) if avx => &["csr_64_rt_allregs_avx"],
        (CallConv::PRESERVE_ALL, _) => &["csr_64_rt_allregs"],
        (CallConv::PRESERVE_NONE, _) => &["csr_64_noneregs"],
        (CallConv::CXX_FAST_TLS, _) => &["csr_64_tls_darwin"],
        (CallConv::COLD, _) => &["csr_64_mostregs"],
        (CallConv::HHVM, _) => &["csr_64_hhvm", "csr_64"],
        (CallConv::INTEL_OCL_BI, _) if avx512 && windows => &["csr_win64_intel_ocl_bi_avx512"],
        (CallConv::INTEL_OCL_BI, _) if avx512 => &["csr_64_intel_ocl_bi_avx512"],
        (CallConv::INTEL_OCL_BI, _) if avx && windows => &["csr_win64_intel_ocl_bi_avx"],
        (CallConv::INTEL_OCL_BI, _) if avx => &["csr_64_intel_ocl_bi_avx"],
        (CallConv::INTEL_OCL_BI, _) if !windows => &["csr_64_intel_ocl_bi"],
        (CallConv::X86_REGCALL, _) if windows => &["csr_win64_regcall"],
        (CallConv::X86_REGCALL, _) => &["csr_sysv64_regcall"],
        (CallConv::SWIFT_TAIL, _) if windows => &["csr_win64_swifttail"],
        (CallConv::SWIFT_TAIL, _) => &["csr_64_swifttail"],
        _ => return None,
    })
}

fn may_guarantee_tail_calls(function: &Signature) -> bool {
    use CallConv as Cc;
    matches!(
        function.convention,
        Cc::FAST | Cc::GHC | Cc::HIPE | Cc::X86_REGCALL | Cc::TAIL | Cc::SWIFT_TAIL
    )
}

/// What LLVM's own conventions for tail calls pop: the arguments, and as much more as keeps the stack aligned.
fn tail_call_bytes(function: &Signature) -> Option<i64> {
    let triple = &function.target.triple;
    let is_usual = (triple.has("linux") || triple.is_darwin())
        && !function
            .module
            .ir
            .module_flags
            .has("override-stack-alignment")
        && function.target.options.get("stack-alignment").is_none();
    let (word, floats) = match (function.convention, triple.is_64_bit()) {
        _ if !is_usual => return None,
        (CallConv::FAST | CallConv::TAIL | CallConv::SWIFT_TAIL, true) => {
            (8, function.has_feature("sse2").then_some(8))
        }
        (CallConv::FAST | CallConv::TAIL, false) => (4, None),
        _ => return None,
    };
    let bytes = function.stacked_scalars(word, if word == 8 { 6 } else { 2 }, floats)?;
    Some((bytes + word).next_multiple_of(16) as i64 - word as i64)
}

/// Whether LLVM surely does not turn the result into a hidden pointer.
fn returns_in_registers(function: &Signature) -> bool {
    let words = |ty: &Type| match ty {
        Type::Pointer | Type::Int(0..=32) => Some(1),
        Type::Int(33..=64) => Some(2),
        _ => None,
    };
    match function.module.ir.resolve(&function.result.ty) {
        Type::Void | Type::Float(FloatKind::X86Fp80) => true,
        Type::Struct(fields) => fields
            .iter()
            .map(words)
            .sum::<Option<u32>>()
            .is_some_and(|words| words <= 2),
        _ => scalar_bytes(function.result).is_some(),
    }
}

/// i386 psABI, "Returning Values": the callee takes the result's address off the stack. Microsoft's
/// and Intel's MCU conventions leave it there.
fn result_address_bytes(function: &Signature) -> Pops {
    let triple = &function.target.triple;
    let is_on_stack =
        |param: &Param| param.attributes.has("sret") && !param.attributes.has("inreg");
    match function.params.first() {
        _ if triple.has("elfiamcu") => Pops::NOTHING,
        Some(first) if is_on_stack(first) && !triple.is_windows() => Pops::exactly(4),
        _ if function.params.iter().any(is_on_stack) || !returns_in_registers(function) => {
            Pops::up_to(Some(4))
        }
        _ => Pops::NOTHING,
    }
}

/// Microsoft, "Argument Passing and Naming Conventions": the callee pops all that is not in registers.
fn argument_bytes(function: &Signature) -> Pops {
    let mut free_registers = match function.convention {
        CallConv::X86_STDCALL => 3,
        CallConv::X86_THISCALL => 1,
        _ => 2,
    };
    let bytes = |param: &Param| {
        let has = |name| param.attributes.has(name);
        let is_word = matches!(param.ty, Type::Pointer | Type::Int(0..=32));
        let is_special = [
            "byval",
            "inalloca",
            "preallocated",
            "nest",
            "sret",
            "swiftself",
            "swifterror",
        ]
        .into_iter()
        .any(has)
            || function.convention == CallConv::X86_VECTORCALL && !is_word;
        let wants_register =
            has("inreg") || function.convention == CallConv::X86_THISCALL && free_registers > 0;
        match wants_register {
            _ if is_special => None,
            true if is_word && free_registers > 0 => {
                free_registers -= 1;
                Some(0)
            }
            true => None,
            false => scalar_bytes(param),
        }
    };
    let total: Option<i64> = function.params.iter().map(bytes).sum();
    match total.filter(|_| returns_in_registers(function)) {
        Some(total) => Pops::exactly(total),
        None => Pops::up_to(function.argument_bound()),
    }
}

fn scalar_bytes(param: &Param) -> Option<i64> {
    match param.ty {
        Type::Pointer | Type::Int(0..=32) | Type::Float(FloatKind::Float) => Some(4),
        Type::Int(33..=64) | Type::Float(FloatKind::Double) => Some(8),
        _ => None,
    }
}
