//! What prologues and epilogues hold besides moves and arithmetic: signatures, tags, hints and probes.

use crate::mir::Instr;
use crate::verify::semantics::{Lifter, Mark, Note, Term};

/// The numbers of `nop`, of the four kinds of `bti` and of `pacm` among the hints.
const IDLE_HINTS: [i64; 6] = [0, 32, 34, 36, 38, 39];

/// The codes of `brk` for a wrong signature, one for each key.
const FAILED_AUTHENTICATION: [i64; 4] = [0xc470, 0xc471, 0xc472, 0xc473];

pub fn lift(m: &Lifter) -> Option<()> {
    match m.name {
        // The last two only become directives of the unwind table.
        "NOP" | "PACM" | "VGSavePseudo" | "VGRestorePseudo" => {}
        "HINT" if IDLE_HINTS.contains(&m.imm(0)?) => {}
        "BRK" if !m.is_earlier() && FAILED_AUTHENTICATION.contains(&m.imm(0)?) => {
            m.cannot_follow("ends a test of the return address's signature")
        }
        "HOM_Prolog" | "HOM_Epilog" => homogeneous(m),
        "StoreSwiftAsyncContext" => {
            let (context, address) = (m.get(0), m.sum_of(1..3));
            m.store(
                address,
                match m.target.triple.arch_name() {
                    "arm64e" => m.apply("Swift's signature", &[context, address], 64),
                    _ => context,
                },
            );
        }
        "BL" | "BLR" | "BLRNoIP" => routine(m)?,
        "XPACLRI" | "XPACI" | "XPACD" => {
            let link = m.scope.machine.link_cell();
            // A return goes to the same place afterwards.
            if m.instr.defs().any(|def| def.reg == link) {
                m.note(Note::Unmarks(link, Mark::Tag));
            }
            m.define_rest(&m.operation());
        }
        _ => signature(m)?,
    }
    Some(())
}

/// These push or pop pairs of registers, of which the first lies highest. A lone register takes the
/// lower half of its pair. A last immediate says where the frame pointer is to point.
fn homogeneous(m: &Lifter) {
    let is_register = |&index: &usize| m.imm(index).is_none();
    let count = (0..m.explicit_count()).take_while(is_register).count();
    if count % 2 != 0 {
        let reason = "has half a pair of registers";
        m.note(Note::HidesFrame(reason));
        return m.cannot_follow(reason);
    }
    let (pointer, bytes) = (m.named("sp"), 8 * count as i64);
    let (bottom, after) = match m.name {
        "HOM_Prolog" => (m.offset(pointer, -bytes), -bytes),
        _ => (pointer, bytes),
    };
    for index in (0..count).filter(|&index| !m.is_absent(index)) {
        let place = index + usize::from(m.is_absent(index ^ 1));
        m.transfer(index, m.offset(bottom, bytes - 8 - 8 * place as i64), 64);
    }
    m.set_named("sp", m.offset(pointer, after));
    if let Some(offset) = m.imm(count) {
        m.set_named("fp", m.offset(bottom, offset));
    }
}

fn routine(m: &Lifter) -> Option<()> {
    let takes = |name| m.instr.regs().any(|it| m.tables.reg_name(it.reg) == name);
    let is_probe = m.target.triple.is_windows() && m.instr.masks().next().is_none() && takes("x15");
    let is_outlined = m.instr.symbol().is_some_and(|symbol| !symbol.external);
    match m.instr.symbol().map(|symbol| &*symbol.name) {
        Some("__arm_get_current_vg") => m.set_named("x0", m.apply("the vector granule", &[], 64)),
        _ if is_probe && !is_outlined => {}
        _ => return None,
    }
    m.routine();
    Some(())
}

/// Signing and authenticating the return address leave where it points.
fn signature(m: &Lifter) -> Option<()> {
    let (name, link) = (m.name, m.scope.machine.link_cell());
    let (action, key) = match name {
        "PAUTH_PROLOGUE" => ("PAC", '?'),
        "PAUTH_EPILOGUE" => ("AUT", '?'),
        "PACNBIASPPC" => ("PAC", 'A'),
        "PACNBIBSPPC" => ("PAC", 'B'),
        _ => (name.get(..3)?, char::from(*name.as_bytes().get(4)?)),
    };
    let is_of_link = || {
        key == '?'
            || name.contains("SP")
            || name.len() == 5
                && m.instr.reg(0) == Some(link)
                && (m.bank(2) == "sp" || action == "AUT" && m.bank(2) == "x16")
                && !m.is_virtual(2)
    };
    let mark = Mark::Signature(key);
    match action {
        "RET" if name.starts_with("RETA") => {
            m.note(Note::Unmarks(link, mark));
            m.leave();
        }
        "PAC" if is_of_link() => m.note(Note::Marks(link, mark)),
        // The return address goes through x17 where the modifier is not the stack pointer.
        "AUT" if is_of_link() || name.contains("1716") && m.instr.frame_destroy => {
            m.note(Note::Unmarks(link, mark))
        }
        _ => return None,
    }
    // A pseudo-instruction also lists the scratch registers of its expansion.
    let is_kept = |reg| reg == link || key != '?';
    for def in m.instr.defs() {
        let value = m.register(def.reg);
        m.set_register(
            def.reg,
            if is_kept(def.reg) {
                value
            } else {
                m.undefined(m.bits(value))
            },
        );
    }
    Some(())
}

/// Before a tail call, llc may test that the return address has been authenticated, and trap if not.
/// Where it has, it holds no signature, and its highest bits are all the same.
pub fn test_of_signature(m: &Lifter) -> Option<()> {
    let is_of_link = || m.bank(1) == "lr" && m.same(1, 2) && m.imm(3) == Some(1);
    (m.name == "XPACLRI" || m.name == "EORXrs" && is_of_link()).then_some(())?;
    let link = m.scope.machine.link_cell();
    let writes_link = |it: &&Instr| it.defs().any(|def| m.tables.overlaps(def.reg, link));
    let writer = m.preceding()?.take(2).find(writes_link)?;
    let name = m.tables.opcode_name(writer.opcode);
    (name.starts_with("AUTI") && name.contains("SP")).then_some(())?;
    let address = m.register(link);
    match m.name {
        "XPACLRI" => m.set_register(link, address),
        _ => {
            let doubled = m.add(address, address);
            m.set(0, m.insert(m.xor(address, doubled), 62, m.constant(0, 1)))
        }
    }
    Some(())
}

/// Swift tags the frame pointer that it saves in an asynchronous frame.
pub fn note_tag(m: &Lifter) {
    if !matches!(m.name, "ORRXri" | "ORRXrs" | "ANDXri") {
        return;
    }
    let Some(reg) = m.instr.reg(0).filter(|_| m.bank(0) == "fp" && m.same(0, 1)) else {
        return;
    };
    let mut params = m.scope.signature.params.iter();
    let mut has_runtimes_tag =
        || m.bank(2) == "x16" && params.any(|it| it.attributes.has("swiftasync"));
    match m.name {
        "ANDXri" if m.instr.frame_destroy => m.note(Note::Unmarks(reg, Mark::Tag)),
        "ORRXri" | "ORRXrs" if m.instr.frame_setup || has_runtimes_tag() => {
            m.note(Note::Marks(reg, Mark::Tag))
        }
        _ => {}
    }
}

/// What a select leaves in x16 under load hardening: all ones, unless the path is only speculated.
pub fn taint(m: &Lifter) -> Option<Term> {
    let is_named = |index, name| !m.is_virtual(index) && m.bank(index) == name;
    let is_hardened = || {
        m.scope
            .signature
            .has_attribute("speculative_load_hardening")
    };
    match m.name {
        _ if !is_named(0, "x16") || !is_named(2, "xzr") || !is_hardened() => None,
        "CSINVXr" if is_named(1, "xzr") => Some(m.constant(-1, 64)),
        "CSELXr" if m.same(0, 1) => Some(m.get(1)),
        _ => None,
    }
}
