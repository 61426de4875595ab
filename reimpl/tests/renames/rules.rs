//! Each rule on a short function. `{a|b}` stands for `a` before the pass and `b` after it.

use regdiff_reimpl::verify::renames::Unlike;

const I386: &str = "i386-linux-gnu";
const X86_64: &str = "x86_64-linux-gnu";

/// `body` has a `;` between lines, and the first block has no label.
fn judge(triple: &str, header: &str, body: &str) -> Result<Vec<String>, Unlike> {
    let version = |side: usize| {
        let pieces = body.split(['{', '}']).enumerate();
        let chosen = pieces.map(|(index, piece)| piece.split('|').nth(side * (index % 2)).unwrap());
        let lines = chosen
            .collect::<String>()
            .replace("[]", "$esp, 1, $noreg, 4, $noreg");
        let indented = lines.split(';').map(|line| format!("  {}\n", line.trim()));
        format!(
            "tracksRegLiveness: true\n{header}\nbody: |\n  bb.0:\n{}",
            indented.collect::<String>()
        )
    };
    let target = super::target(triple);
    let faults = super::faults(&target, &version(0), &version(1))?.into_iter();
    let named = faults.map(|fault| {
        format!(
            "{} {}",
            fault.rule.name(),
            target.tables.reg_name(fault.registers[0])
        )
    });
    Ok(named.collect())
}

#[track_caller]
fn check(triple: &str, body: &str, expected: &[&str]) {
    assert_eq!(judge(triple, "", body).unwrap(), expected);
}

#[test]
fn a_whole_value_may_move() {
    check(
        I386,
        "{$eax|$ecx} = MOV32ri 1; MOV32mr [], {$eax|$ecx}; RET 0",
        &[],
    );
}

#[test]
fn a_write_to_a_whole_register_destroys_its_high_byte() {
    let body = "{$dl|$ch} = MOV8ri 1; $ecx = MOV32ri 2; MOV8mr [], {$dl|$ch}; RET 0";
    check(I386, body, &["changed-value ch"]);
    check(I386, &body.replace("$ecx = MOV32ri", "$cl = MOV8ri"), &[]);
}

#[test]
fn a_value_may_move_in_every_block_of_a_loop() {
    let body = "{$eax|$ecx} = MOV32ri 1; bb.1:; successors: %bb.1, %bb.2; liveins: {$eax|$ecx};
        MOV32mr [], {$eax|$ecx}; {$eax|$ecx} = MOV32ri 2; bb.2:; RET 0";
    check(I386, body, &[]);
    check(
        I386,
        &body.replace("$ecx} = MOV32ri 2", "$edx} = MOV32ri 2"),
        &["changed-value ecx"],
    );
}

#[test]
fn a_live_in_that_nothing_reads_is_kept() {
    let body = "liveins: $ecx; {$eax|$ecx} = MOV32ri 1; bb.1:; liveins: $ecx; RET 0";
    check(I386, body, &["live-out ecx"]);
}

#[test]
fn a_callee_saved_register_is_kept() {
    check(
        I386,
        "{$eax|$esi} = MOV32ri 1; RET 0",
        &["callee-saved esi"],
    );
}

#[test]
fn a_pristine_register_is_kept_in_blocks_that_do_not_return() {
    let frame = "stack: [ { id: 0, type: spill-slot, size: 4, callee-saved-register: '$ebx' } ]";
    let body = "liveins: $ebx; {$eax|$esi} = MOV32ri 1; bb.1:; $ebx = MOV32rm []; RET 0";
    assert_eq!(judge(I386, frame, body).unwrap(), ["callee-saved esi"]);
    assert_eq!(
        judge(I386, frame, &body.replace("$esi", "$ebx")).unwrap(),
        [""; 0]
    );
}

#[test]
fn a_mask_may_keep_only_the_low_half() {
    let body = "{$xmm7|$xmm6} = IMPLICIT; CALL64pcrel32 &g, csr_win64; STORE [], {$xmm7|$xmm6}";
    let narrow = body
        .replace("IMPLICIT", "VMOVUPSrm []")
        .replace("STORE", "VMOVUPSmr");
    check(X86_64, &narrow, &[]);
    let wide = narrow.replace("xmm", "ymm").replace("UPS", "UPSY");
    let kept = wide.replace(
        "csr_win64",
        "CustomRegMask($xmm6,$xmm7,$ymm7,$esp,$sp,$spl,$sph,$hsp)",
    );
    check(X86_64, &kept, &["changed-value ymm6"]);
}

#[test]
fn tied_operands_stay_together() {
    check(I386, "{$eax|$ecx} = NOT32r undef $eax; RET 0", &["tie ecx"]);
}

#[test]
fn an_early_clobber_stays_apart_from_the_reads() {
    let body = "{$cl|$al} = MOV8ri 1; MOV8mr [], {$cl|$al}, implicit-def dead early-clobber $eax";
    check(I386, body, &["early-clobber al"]);
    check(I386, &body.replace("early-clobber ", ""), &[]);
}

#[test]
fn two_results_stay_apart() {
    let body = "liveins: $edx; dead $eax, dead {$ecx|$eax} = MULX32rr $edx, implicit $edx";
    check(I386, body, &["overlapping-defs eax"]);
}

#[test]
fn an_operand_stays_in_its_class() {
    check(
        X86_64,
        "liveins: $ch; {$eax|$r8d} = MOVZX32rr8_NOREX $ch",
        &["register-class r8d", "high-byte-rex ch"],
    );
}

#[test]
fn a_register_that_the_convention_fixes_stays() {
    check(
        I386,
        "{$eax|$ecx} = MOV32ri 1; RET 0, implicit {$eax|$ecx}",
        &["fixed-register ecx"],
    );
}

#[test]
fn a_reserved_register_is_not_taken() {
    let body = "{$eax|$ebp} = MOV32ri 1";
    let frame = "frameInfo: { isFrameAddressTaken: true }";
    assert_eq!(judge(I386, frame, body).unwrap(), ["reserved-register ebp"]);
    check(I386, body, &[]);
}

#[test]
fn a_high_byte_cannot_meet_a_rex_prefix() {
    let body = "liveins: $r8; {$cl|$ch} = MOV8ri 1; MOV8mr $r8, 1, $noreg, 0, $noreg, {$cl|$ch}";
    check(X86_64, body, &["high-byte-rex ch"]);
    check(X86_64, &body.replace("$r8", "$rsi"), &[]);
}

#[test]
fn tagged_instructions_may_swap_unless_one_needs_the_other() {
    let (first, second) = (
        "$eax = MOV32ri 1, debug-instr-number 1",
        "$ecx = MOV32ri 2, debug-instr-number 2",
    );
    let body = format!("{{{first}; {second}|{second}; {first}}}; RET 0, $eax");
    check(I386, &body, &[]);
    check(I386, &body.replace("$ecx", "$eax"), &["changed-value eax"]);
}

#[test]
fn markers_may_move() {
    let (kill, store) = ("$al = KILL $al, implicit $eax", "MOV8mr [], $al");
    check(
        I386,
        &format!(
            "{{$ecx|$edx}} = MOV32ri 1; $eax = MOV32ri 1; {{{kill}; {store}|{store}; {kill}}}"
        ),
        &[],
    );
}

#[test]
fn other_changes_get_no_verdict() {
    let changed = judge(I386, "", "$eax = MOV32ri {1|2}");
    assert!(
        matches!(changed, Err(Unlike::Changed { .. })),
        "{changed:?}"
    );
    let removed = judge(I386, "", "{$eax = MOV32ri 1;|} RET 0");
    assert!(
        matches!(removed, Err(Unlike::Removed { .. })),
        "{removed:?}"
    );
    let rerouted = judge(
        I386,
        "",
        "successors: {%bb.1|%bb.2}; bb.1:; RET 0; bb.2:; RET 0",
    );
    assert!(matches!(rerouted, Err(Unlike::ControlFlow)), "{rerouted:?}");
}

#[test]
fn every_target_tells_a_free_register_from_a_live_or_reserved_one() {
    let aarch64 =
        "liveins: $x0; NEW = MOVZWi 1, 0; STRWui NEW, $sp, 0; RET undef $lr, implicit $x0";
    let arm = "liveins: $r0; NEW = MOVi 1, 14, $noreg, $noreg; STRi12 NEW, $sp, 0, 14, $noreg; BX_RET 14, $noreg, implicit $r0";
    let powerpc =
        "liveins: $x3; NEW = LI 1; STW NEW, 0, $x1; BLR8 implicit $lr8, implicit $rm, implicit $x3";
    let riscv = "liveins: $x10; NEW = ADDI $x0, 1; SW NEW, $x2, 0; PseudoRET implicit $x10";
    let systemz = "liveins: $r2d; NEW = LHI 1; ST NEW, $r15d, 0, $noreg; Return implicit $r2d";
    for (triple, body, [old, free, live, reserved], result) in [
        (
            "aarch64-linux-gnu",
            aarch64,
            ["w8", "w9", "w0", "wzr"],
            "x0",
        ),
        ("armv7-linux-gnueabihf", arm, ["r1", "r2", "r0", "pc"], "r0"),
        (
            "powerpc64le-linux-gnu",
            powerpc,
            ["r4", "r5", "r3", "r13"],
            "x3",
        ),
        (
            "riscv64-linux-gnu",
            riscv,
            ["x11", "x12", "x10", "x4"],
            "x10",
        ),
        (
            "s390x-linux-gnu",
            systemz,
            ["r3l", "r4l", "r2l", "r15l"],
            "r2d",
        ),
    ] {
        let moved = |new: &str| body.replace("NEW", &format!("{{${old}|${new}}}"));
        check(triple, &moved(free), &[]);
        check(triple, &moved(live), &[&format!("changed-value {result}")]);
        let faults = judge(triple, "", &moved(reserved)).unwrap();
        assert_eq!(faults[0], format!("reserved-register {reserved}"));
    }
}

#[test]
fn a_predicated_write_may_leave_the_old_value() {
    let body = "liveins: $cpsr; {$r1|$r2} = MOVi 1, 14, $noreg, $noreg;
        $r1 = MOVi 2, 0, $cpsr, $noreg, implicit {$r1|$r2}; STRi12 $r1, $sp, 0, 14, $noreg";
    check("armv7-linux-gnueabihf", body, &["tie r2"]);
}
