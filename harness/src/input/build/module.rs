//! Infers from the text of an IR module how it was compiled: by which compiler, with which flags, and
//! whether it is optimized yet.

use regdiff_reimpl::text::find_triple;

use crate::llc::Flags;

/// From this major version on, any program of LLVM takes `-preserve-ll-uselistorder` and `-preserve-bc-uselistorder`.
pub(super) const KEEPS_USE_ORDER_SINCE: u32 = 22;

/// Without a compile unit, a function that cannot unwind gets no CFI. This one describes nothing,
/// and brings the CFI back after debug information was stripped.
const EMPTY_COMPILE_UNIT: &str = "
; The debug information was removed. This keeps the unwind directives that it asks for.
!llvm.dbg.cu = !{!900000000}
!900000000 = distinct !DICompileUnit(language: DW_LANG_C99, file: !DIFile(filename: \"unit\", directory: \"\"), emissionKind: FullDebug)
";

/// The value of a module flag, without its type.
fn flag<'a>(ir: &'a str, name: &str) -> Option<&'a str> {
    let needle = format!(", !\"{name}\", ");
    let start = memchr::memmem::rfind(ir.as_bytes(), needle.as_bytes())? + needle.len();
    let value = ir[start..].split('}').next()?.trim_start_matches("i32 ");
    Some(value.trim_matches(['!', '"', ' ']))
}

/// The major version of the clang that the module names as its maker.
pub(in crate::input) fn clang_major(ir: &str) -> Option<u32> {
    let start = memchr::memmem::rfind(ir.as_bytes(), b"clang version ")?;
    ir[start + "clang version ".len()..]
        .split('.')
        .next()?
        .parse()
        .ok()
}

pub(super) fn is_from_rustc(ir: &str) -> bool {
    ir.contains("!{!\"rustc version ")
}

/// llc ignores the module's `PIC Level`, and would compile other code than the compiler did.
pub(in crate::input) fn relocation_flags(ir: &str) -> Flags {
    let is_pic = flag(ir, "PIC Level").is_some_and(|level| level != "0");
    Flags::from_compiler(is_pic.then_some("-relocation-model=pic").as_slice())
}

/// For a module that comes without a command, and for an llc of this major version.
pub(super) fn flags(ir: &str, major: u32) -> Flags {
    let mut flags = Vec::new();
    if is_unoptimized_on_purpose(ir) && !awaits_link(ir) {
        flags.push("-O0".to_owned());
    }
    let models = ["tiny", "small", "kernel", "medium", "large"];
    let model = flag(ir, "Code Model").and_then(|number| models.get(number.parse::<usize>().ok()?));
    flags.extend(model.map(|model| format!("-code-model={model}")));
    let abi = flag(ir, "target-abi").filter(|abi| !abi.is_empty());
    flags.extend(abi.map(|abi| format!("-target-abi={abi}")));
    let threshold = flag(ir, "Large Data Threshold").filter(|_| model.is_some() && major >= 18);
    let threshold = threshold.map(|it| it.trim_start_matches("i64 "));
    flags.extend(threshold.map(|bytes| format!("-large-data-threshold={bytes}")));
    if is_from_rustc(ir) {
        let triple = find_triple(ir).unwrap_or_default();
        let mut own = vec!["-trap-unreachable"];
        if !triple.contains("windows-gnu") {
            own.splice(..0, ["-function-sections", "-data-sections"]);
        }
        if !triple.contains("windows") && major >= 18 {
            own.push("-no-trap-after-noreturn");
        }
        flags.extend(own.into_iter().map(str::to_owned));
    }
    relocation_flags(ir).overridden_by(&Flags::from_compiler(&flags))
}

fn definitions(ir: &str) -> impl Iterator<Item = &str> {
    let starts = memchr::memmem::find_iter(ir.as_bytes(), "\ndefine ");
    starts.filter_map(|start| ir[..start].rsplit('\n').next())
}

pub(super) fn has_unoptimized_function(ir: &str) -> bool {
    definitions(ir).any(|attributes| attributes.contains(" optnone"))
}

/// At `-O0`, clang marks all functions `optnone` but a few that it writes itself.
fn is_unoptimized_on_purpose(ir: &str) -> bool {
    clang_major(ir).is_some()
        && has_unoptimized_function(ir)
        && !ir.contains("local_unnamed_addr")
        && !ir.contains("!tbaa")
}

/// clang's optimizer marks nearly every function `local_unnamed_addr`, and its front end none.
pub(super) fn awaits_optimizer(ir: &str) -> bool {
    clang_major(ir).is_some()
        && !is_unoptimized_on_purpose(ir)
        && !ir.contains("local_unnamed_addr")
        && ir.contains(".addr = alloca ")
            | (ir.contains(" = alloca ") && !ir.contains(" tail call "))
}

pub(super) fn awaits_link(ir: &str) -> bool {
    flag(ir, "EnableSplitLTOUnit").is_some()
}

/// The first intrinsic that the linker or the optimizer would have replaced, and that llc cannot compile.
pub(super) fn unlowered_intrinsic(ir: &str) -> Option<&'static str> {
    let names = [
        "llvm.type.test",
        "llvm.public.type.test",
        "llvm.type.checked.load",
        "llvm.coro.begin",
    ];
    let is_called = |name: &&str| {
        let callee = format!("@{name}(");
        // One of them is its declaration.
        ir.matches(&callee).nth(1).is_some()
    };
    names.into_iter().find(is_called)
}

/// Call this on a module whose debug information was stripped.
pub(super) fn keep_unwind_directives(ir: &mut String) {
    // The version alone is also set where locations are tracked for remarks, and nothing is emitted.
    let had_debug_info = flag(ir, "Debug Info Version").is_some()
        && (is_from_rustc(ir)
            || flag(ir, "Dwarf Version").is_some()
            || flag(ir, "CodeView").is_some());
    if had_debug_info {
        ir.push_str(EMPTY_COMPILE_UNIT);
    }
}
