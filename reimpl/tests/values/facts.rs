//! Each named equality between opcodes, and a small change to it that is no equality.

use regdiff_reimpl::verify::Kept;

use crate::{AARCH64, RISCV, X86, compare, damaged};

const SLOT: &str = "stack: [ { id: 0, type: spill-slot, size: 16 } ] |";

/// Each line of `facts` is `EARLIER == LATER ## FROM -> TO`. `exit` follows each version.
#[track_caller]
fn hold(triple: &str, exit: &str, facts: &str) {
    let mut wrong = Vec::new();
    for fact in facts.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (versions, damage) = fact.split_once(" ## ").unwrap();
        let (before, after) = versions.split_once(" == ").unwrap();
        let broken = damaged(after, damage.split_once(" -> ").unwrap());
        let [before, after, broken] =
            [before, after, &broken].map(|body| format!("{SLOT} {body}; {exit}"));
        let verdict = compare(triple, &before, &after);
        if verdict != Kept::All {
            wrong.push(format!("{fact}\n  is not proved: {verdict:?}"));
        }
        if compare(triple, &before, &broken) == Kept::All {
            wrong.push(format!("{fact}\n  is proved when damaged"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Two arms that return different registers, for a branch to `%bb.2`.
fn arms(exit: &str, [one, other]: [&str; 2]) -> [String; 2] {
    [[one, other], [other, one]]
        .map(|[first, second]| format!("bb.1:; {first}; {exit}; bb.2:; {second}"))
}

/// Each pair is a branch and its opposite.
#[track_caller]
fn opposites(triple: &str, exit: &str, results: [&str; 2], pairs: &[[&str; 2]]) {
    let [straight, swapped] = arms(exit, results);
    for [branch, opposite] in pairs {
        hold(
            triple,
            exit,
            &format!(
                "bb.0:; {branch}; {straight} == bb.0:; {opposite}; {swapped} ## {opposite} -> {branch}"
            ),
        );
    }
}

#[test]
fn x86_integers() {
    hold(X86, "RET 0, $eax", "
        %0:gr32 = ADD32rr $edi, $esi; $eax = COPY %0 == $eax = LEA64_32r $rsi, 1, $rdi, 0, $noreg ## $rsi, 1 -> $rsi, 2
        $eax = SUB32ri $eax, 5 == $eax = LEA64_32r $rax, 1, $noreg, -5, $noreg ## -5 -> 5
        $eax = INC32r $eax; $eax = DEC32r $eax; $eax = DEC32r $eax == $eax = ADD32ri $eax, -1 ## -1 -> 1
        $eax = SHL32ri $eax, 2 == $eax = LEA64_32r $noreg, 4, $rax, 0, $noreg ## , 4, -> , 8,
        $eax = ADD32ri_DB $eax, 1 == $eax = OR32ri $eax, 1 ## OR32ri -> XOR32ri
        $eax = ADD32rr_DB $eax, $esi == $eax = LEA64_32r $rax, 1, $rsi, 0, $noreg ## $rsi -> $rdi
        $eax = MOV32r0 == $eax = XOR32rr undef $eax, undef $eax ## undef $eax, undef $eax -> $eax, $ecx
        BT64ri8 $rdi, 40, implicit-def $eflags; $al = SETCCr 2, implicit $eflags == MOV64mr %stack.0, 1, $noreg, 0, $noreg, $rdi; BT64mi8 %stack.0, 1, $noreg, 0, $noreg, 40, implicit-def $eflags; $al = SETCCr 2, implicit $eflags ## BT64mi8 -> BT32mi8
        %0:gr32 = SUB32rr_NF_ND $edi, $esi; $eax = COPY %0 == $eax = MOV32rr $edi; $eax = SUB32rr $eax, $esi ## SUB32rr -> SBB32rr
        $eax = SHLX32rr $edi, $ecx == $eax = MOV32rr $edi; $eax = SHL32rCL $eax, implicit $cl ## SHL32 -> ROL32
        $eax = MOV32r_1 == $eax = MOV32ri -1 ## -1 -> 1
        $eax = SETB_C32r implicit $eflags == $eax = SBB32rr undef $eax, undef $eax, implicit $eflags ## undef $eax, undef $eax -> $eax, $ecx
        %0:gr32 = IMUL32rr $edi, $eax; $eax = COPY %0 == $eax = IMUL32rr $eax, $edi ## $edi -> $esi
        %0:gr32 = CMOV32rr $edi, $eax, 4, implicit $eflags; $eax = COPY %0 == $eax = CMOV32rr $eax, $edi, 5, implicit $eflags ## 5, -> 4,
        %0:gr32 = SHLD32rri8 $edi, $eax, 3; $eax = COPY %0 == $eax = SHRD32rri8 $eax, $edi, 29 ## 29 -> 3
        $eax = MOVZX32rr8 $dil == MOV32mr %stack.0, 1, $noreg, 0, $noreg, $edi; $eax = MOVZX32rm8 %stack.0, 1, $noreg, 0, $noreg ## MOVZX -> MOVSX
        $eax = AND32rr $eax, $edi == MOV32mr %stack.0, 1, $noreg, 0, $noreg, $eax; AND32mr %stack.0, 1, $noreg, 0, $noreg, $edi; $eax = MOV32rm %stack.0, 1, $noreg, 0, $noreg ## AND32mr -> OR32mr
        TEST32rr $edi, $edi, implicit-def $eflags; $al = SETCCr 4, implicit $eflags == MOV32mr %stack.0, 1, $noreg, 0, $noreg, $edi; CMP32mi %stack.0, 1, $noreg, 0, $noreg, 0, implicit-def $eflags; $al = SETCCr 4, implicit $eflags ## $noreg, 0, implicit -> $noreg, 1, implicit
    ");
    opposites(
        X86,
        "RET 0, $eax",
        ["$eax = COPY $edi", "$eax = COPY $esi"],
        &[[
            "JCC_1 %bb.2, 12, implicit $eflags",
            "JCC_1 %bb.2, 13, implicit $eflags",
        ]],
    );
}

#[test]
fn x86_vectors() {
    hold(X86, "RET 0, $xmm0", "
        $xmm0 = V_SET0 == $xmm0 = XORPSrr undef $xmm0, undef $xmm0 ## XORPSrr -> PCMPEQDrr
        $xmm0 = V_SETALLONES == $xmm0 = PCMPEQDrr undef $xmm0, undef $xmm0 ## PCMPEQDrr -> PXORrr
        $xmm0 = COPY $xmm1 == $xmm0 = MOVDQArr $xmm1 ## MOVDQArr -> MOVZPQILo2PQIrr
        %0:vr128 = MOVSSrr $xmm1, $xmm0; $xmm0 = COPY %0 == $xmm0 = BLENDPSrri $xmm0, $xmm1, 14 ## 14 -> 1
        %0:vr128 = MOVSDrr $xmm1, $xmm0; $xmm0 = COPY %0 == $xmm0 = SHUFPDrri $xmm0, $xmm1, 2 ## , 2 -> , 1
        %0:vr128 = MOVHLPSrr $xmm1, $xmm0; $xmm0 = COPY %0 == $xmm0 = UNPCKHPDrr $xmm0, $xmm1 ## UNPCKHPD -> UNPCKLPD
        $xmm0 = MOVLHPSrr $xmm0, $xmm1 == MOVAPSmr %stack.0, 1, $noreg, 0, $noreg, $xmm1; $xmm0 = MOVHPSrm $xmm0, %stack.0, 1, $noreg, 0, $noreg ## MOVHPS -> MOVLPS
        $xmm0 = MOV64toPQIrr $rdi == MOV64mr %stack.0, 1, $noreg, 0, $noreg, $rdi; $xmm0 = MOVQI2PQIrm %stack.0, 1, $noreg, 0, $noreg ## MOVQI2PQI -> MOVDI2PDI
        $xmm0 = ADDSSrr_Int $xmm0, $xmm1 == MOVSSmr %stack.0, 1, $noreg, 0, $noreg, $xmm1; $xmm0 = ADDSSrm_Int $xmm0, %stack.0, 1, $noreg, 0, $noreg ## ADDSS -> ADDSD
        $xmm0 = VPANDDZ128rr $xmm1, $xmm2 == $xmm0 = VANDPSrr $xmm2, $xmm1 ## VANDPS -> VANDNPS
        %0:vr128x = VPTERNLOGDZ128rri $xmm1, $xmm0, $xmm2, 202; $xmm0 = COPY %0 == $xmm0 = VPTERNLOGDZ128rri $xmm0, $xmm1, $xmm2, 226 ## 226 -> 202
        $xmm0 = PMOVZXBWrr $xmm1 == MOVPQI2QImr %stack.0, 1, $noreg, 0, $noreg, $xmm1; $xmm0 = PMOVZXBWrm %stack.0, 1, $noreg, 0, $noreg ## MOVPQI2QImr -> MOVPDI2DImr
        $xmm0 = VSUBPSZ128rr $xmm1, $xmm2 == $xmm0 = VSUBPSrr $xmm1, $xmm2 ## $xmm1, $xmm2 -> $xmm2, $xmm1
        $xmm0 = VRNDSCALEPSZ128rri $xmm1, 4 == $xmm0 = VROUNDPSri $xmm1, 4 ## , 4 -> , 20
        $xmm0 = VCMPPSrri $xmm1, $xmm2, 1 == $xmm0 = VCMPPSrri $xmm2, $xmm1, 14 ## 14 -> 1
        %0:vr128 = VFMADD213PSr $xmm1, $xmm2, $xmm0; $xmm0 = COPY %0 == $xmm0 = VFMADD231PSr $xmm0, $xmm1, $xmm2 ## 231 -> 132
    ");
    hold(X86, "RET 0, $ax", "
        $k1 = VPMOVB2MZ128kr $xmm3; $eax = KMOVDrk $k1 == $eax = VPMOVMSKBrr $xmm3 ## VPMOVMSKB -> VMOVMSKPS
    ");
}

#[test]
fn x87() {
    let at = |offset| format!("$eax, 1, $noreg, {offset}, $noreg");
    let (first, second) = (at(0), at(8));
    let flat = |operation: &str| {
        format!(
            "%0:rfp64 = LD_Fp64m {first}; %1:rfp64 = LD_Fp64m {second}; %2:rfp64 = {operation}; ST_Fp64m {first}, %2"
        )
    };
    let stacked = |operation: &str| {
        format!("LD_F64m {first}; LD_F64m {second}; {operation}; ST_FP64m {first}")
    };
    let spill = "ST_FP64m %stack.0, 1, $noreg, 0, $noreg; DIV_F64m %stack.0, 1, $noreg, 0, $noreg";
    for (earlier, later, damage) in [
        ("SUB_Fp64 %0, %1", "SUB_FPrST0 $st1", "SUB_ -> SUBR_"),
        (
            "SUB_Fp64 %1, %0",
            "XCH_F $st1; SUBR_FST0r $st1",
            "XCH_F $st1 -> XCH_F $st2",
        ),
        (
            "MUL_Fp64 %0, %0",
            "ST_FPrr $st0; LD_Frr $st0; MUL_FPrST0 $st1",
            "ST_FPrr $st0 -> ST_FPrr $st1",
        ),
        ("DIV_Fp64 %0, %1", spill, "DIV_F64m -> DIV_F32m"),
        ("CHS_Fp64 %1", "CHS_F", "CHS -> ABS"),
    ] {
        hold(
            "i686-linux-gnu",
            "RET 0",
            &format!("{} == {} ## {damage}", flat(earlier), stacked(later)),
        );
    }
}

#[test]
fn aarch64() {
    let exit = "RET_ReallyLR implicit $x0";
    hold(AARCH64, exit, "
        $x0 = COPY $x1 == $x0 = ORRXrr $xzr, $x1 ## ORRXrr $xzr, $x1 -> ORRXrr $x2, $x1
        $w0 = MOVi32imm -2 == $w0 = MOVNWi 1, 0 ## MOVNWi -> MOVZWi
        $w0 = COPY $s1 == $w0 = FMOVSWr $s1 ## $s1 -> $s2
        $x0 = LDRSWui $x1, 2 == $x0 = LDURSWi $x1, 8 ## 8 -> 2
        $x0 = COPY $d1 == ST1Twov1d $d0_d1, %stack.0; $x0 = LDRXui %stack.0, 1 ## %stack.0, 1 -> %stack.0, 0
    ");
    opposites(
        AARCH64,
        exit,
        ["$x0 = COPY $x1", "$x0 = COPY $x2"],
        &[
            [
                "Bcc 0, %bb.2, implicit $nzcv",
                "Bcc 1, %bb.2, implicit $nzcv",
            ],
            [
                "Bcc 10, %bb.2, implicit $nzcv",
                "Bcc 11, %bb.2, implicit $nzcv",
            ],
            ["CBZX $x3, %bb.2", "CBNZX $x3, %bb.2"],
            ["TBZW $w3, 5, %bb.2", "TBNZW $w3, 5, %bb.2"],
        ],
    );
}

#[test]
fn arm() {
    let (triple, exit) = ("armv7-linux-gnueabihf", "BX_RET 14, $noreg, implicit $r0");
    hold(triple, exit, "
        %0:gpr = MOVCCr $r1, $r0, 0, $cpsr; $r0 = COPY %0 == $r0 = MOVCCr $r0, $r1, 1, $cpsr ## 1, $cpsr -> 0, $cpsr
        %0:rgpr = t2SUBri $r1, 4, 14, $noreg, $noreg; $r0 = t2LDRSHi12 %0, 0, 14, $noreg == $r0 = t2LDRSHi8 $r1, -4, 14, $noreg ## t2LDRSHi8 -> t2LDRHi8
        $r0 = COPY $s3 == VSTMQIA $q0, %stack.0, 14, $noreg; $r0 = LDRi12 %stack.0, 12, 14, $noreg ## , 12, -> , 8,
        $r0, $r1 = MEMCPY $r0, $r1, 2, def $r2, def $r3 == LDMIA $r1, 14, $noreg, def $r2, def $r3; $r0 = STMIA_UPD $r0, 14, $noreg, $r2, $r3 ## $noreg, $r2, $r3 -> $noreg, $r2, $r4
    ");
    opposites(
        triple,
        exit,
        ["$r0 = COPY $r1", "$r0 = COPY $r2"],
        &[["Bcc %bb.2, 2, $cpsr", "Bcc %bb.2, 3, $cpsr"]],
    );
}

#[test]
fn powerpc() {
    let (triple, exit) = (
        "powerpc64le-linux-gnu",
        "BLR8 implicit $lr8, implicit $rm, implicit $r3, implicit $f1, implicit $cr1",
    );
    hold(triple, exit, "
        %0:gprc = RLWIMI $r4, $r3, 0, 8, 15; $r3 = COPY %0 == $r3 = RLWIMI $r3, $r4, 0, 16, 7 ## 16, 7 -> 8, 15
        $r3 = LHA 8, $x4 == $x5 = LI8 8; $x5 = ADDI8 $x4, 8; $r3 = LHA 0, $x5 ## LHA -> LHZ
        $r3 = RLWINM $r4, 0, 28, 31 == $r3 = ANDI_rec $r4, 15, implicit-def $cr0 ## , 15 -> , 31
        $x3 = ADDI8 $x4, 8; $f1 = LFD 8, $x4 == $x3 = OR8 $x4, $x4; $f1, $x3 = LFDU 8, $x3 ## LFDU 8 -> LFDU 16
        $x3 = ADD8 $x4, $x5; $cr1 = CMPDI $x3, 0 == $x3 = ADD8_rec $x4, $x5, implicit-def $cr0; $cr1 = MCRF $cr0 ## $x4, $x5 -> $x4, $x6
        $f1 = XFLOADf32 $x4, $x5 == $f1 = LFSX $x4, $x5 ## LFSX -> LFDX
        $cr1 = COPY $cr5 == $x4 = MFOCRF8 $cr5; $x4 = RLWINM8 $x4, 16, 0, 31; $cr1 = MTOCRF8 $x4 ## 16, 0 -> 20, 0
        $cr1 = COPY $cr5 == SPILL_CR $cr5, 0, %stack.0; $cr1 = RESTORE_CR 0, %stack.0 ## SPILL_CR $cr5 -> SPILL_CR $cr6
        $f1 = COPY $f2 == STXVD2X $vsl2, 0, %stack.0; $vsl1 = LXVD2X 0, %stack.0 ## LXVD2X -> LXV
        %0:vsfrc = XSMADDADP $f2, $f1, $f3; $f1 = COPY %0 == $f1 = XSMADDMDP $f1, $f3, $f2 ## $f3, $f2 -> $f2, $f3
    ");
    opposites(
        triple,
        exit,
        ["$r3 = COPY $r4", "$r3 = COPY $r5"],
        &[
            ["BCC 76, $cr0, %bb.2", "BCC 68, $cr0, %bb.2"],
            ["BCC 12, $cr0, %bb.2", "BCn $cr0lt, %bb.2"],
            [
                "BDNZ8 %bb.2, implicit-def $ctr8, implicit $ctr8",
                "BDZ8 %bb.2, implicit-def $ctr8, implicit $ctr8",
            ],
        ],
    );
}

#[test]
fn riscv() {
    let exit = "PseudoRET implicit $x10";
    hold(
        RISCV,
        exit,
        "
        $x10 = PseudoMovImm 4097 == $x10 = LUI 1; $x10 = ADDIW $x10, 1 ## LUI 1 -> LUI 2
        $x10 = PseudoMovImm 9216 == $x10 = ADDI $x0, 9; $x10 = SLLI $x10, 10 ## , 10 -> , 11
        $x10 = ADDIW $x11, 0 == SD $x11, %stack.0, 0; $x10 = LW %stack.0, 0 ## LW -> LWU
        $x10 = ANDI $x11, 255 == SD $x11, %stack.0, 0; $x10 = LBU %stack.0, 0 ## LBU -> LB
        $x10 = SEXT_B $x11 == SD $x11, %stack.0, 0; $x10 = LB %stack.0, 0 ## LB -> LH
        %0:gpr = COPY $x0; $x10 = SUB %0, $x11 == $x10 = SUB $x0, $x11 ## $x0, $x11 -> $x11, $x0
    ",
    );
    opposites(
        RISCV,
        exit,
        ["$x10 = COPY $x11", "$x10 = COPY $x12"],
        &[
            ["BLT $x13, $x14, %bb.2", "BGE $x13, $x14, %bb.2"],
            ["BLTU $x13, $x14, %bb.2", "BGEU $x13, $x14, %bb.2"],
        ],
    );
}

#[test]
fn systemz() {
    let (triple, exit) = ("s390x-linux-gnu", "Return implicit $r2l");
    let pick = |mask| format!("$r2l = LOCR $r2l, $r5l, 14, {mask}, implicit $cc");
    hold(triple, exit, &format!("
        $r2l = COPY $r3h == $r2l = RISBLH undef $r2l, $r3h, 0, 159, 32 ## 159, 32 -> 159, 0
        $r2l = NIFMux $r2l, 4080 == $r2l = RISBMux undef $r2l, $r2l, 20, 155, 0 ## 20 -> 21
        $r2l = LLCRMux $r3l == STG $r3d, %stack.0, 0, $noreg; $r2l = LLC %stack.0, 7, $noreg ## 7, $noreg -> 0, $noreg
        $r2l = AHIMuxK $r3l, 5 == ST $r3l, %stack.0, 0, $noreg; ASI %stack.0, 0, 5; $r2l = LY %stack.0, 0, $noreg ## 0, 5 -> 0, 6
        $r2l = ARK $r3l, $r2l == ST $r3l, %stack.0, 0, $noreg; $r2l = A $r2l, %stack.0, 0, $noreg ## = A -> = S
        MVC $r3d, 1, 9, $r3d, 0 == $r1d = LA $r3d, 1, $noreg; MVC $r1d, 0, 9, $r3d, 0 ## 0, 9, -> 0, 8,
        $r2l = LHIMux -3 == MVHI %stack.0, 0, -3; $r2l = L %stack.0, 0, $noreg ## MVHI -> MVHHI
        $r2l = L $r3d, 0, $noreg == MVC %stack.0, 0, 4, $r3d, 0; $r2l = L %stack.0, 0, $noreg ## 0, 4, -> 0, 2,
        $r2l = SELRMux $r5l, $r2l, 14, 8, implicit $cc == {} ## 14, 6 -> 14, 8
        CR $r3l, $r4l, implicit-def $cc; {} == ST $r3l, %stack.0, 0, $noreg; C $r4l, %stack.0, 0, $noreg, implicit-def $cc; {} ## 14, 2 -> 14, 4
    ", pick(6), pick(4), pick(2)));
    opposites(
        triple,
        exit,
        ["$r2l = COPY $r3l", "$r2l = COPY $r4l"],
        &[[
            "BRC 14, 12, %bb.2, implicit $cc",
            "BRC 14, 2, %bb.2, implicit $cc",
        ]],
    );
}

#[test]
fn systemz_may_branch_for_a_conditional_move() {
    let before = "$r2l = LOCRMux $r2l, $r3h, 14, 8, implicit $cc; Return implicit $r2l";
    let after = "bb.0:; BRC 14, 6, %bb.2, implicit $cc; bb.1:; $r2l = COPY $r3h; bb.2:; Return implicit $r2l";
    assert_eq!(compare("s390x-linux-gnu", before, after), Kept::All);
    assert_ne!(
        compare("s390x-linux-gnu", before, &after.replace("14, 6", "14, 8")),
        Kept::All
    );
}

#[test]
fn loongarch() {
    let (triple, exit) = ("loongarch64-linux-gnu", "PseudoRET implicit $r4");
    let results = "csr_ilp32d_lp64d, implicit-def $r1, implicit-def $r4";
    hold(triple, exit, &format!("
        $r4 = COPY $f0 == $r4 = MOVFR2GR_S $f0 ## $f0 -> $f1
        $r4 = COPY $r5 == $r4 = OR $r5, $r0 ## $r0 -> $r6
        $r4 = COPY $r5 == ST_D $r5, %stack.0, 0; $r4 = LD_D %stack.0, 0 ## LD_D -> LD_W
        %0:gpr = COPY $r0; $r4 = OR $r5, %0 == renamable $r4 = OR $r5, $r0 ## $r5 -> $r6
        %0:gpr = COPY $r0; $r4 = SUB_D %0, $r5 == $r4 = SUB_D $r0, $r5 ## $r0, $r5 -> $r5, $r0
        $r4 = ADDI_D $r0, 4097 == $r4 = LU12I_W 1; $r4 = ORI $r4, 1 ## LU12I_W 1 -> LU12I_W 2
        $r4 = COPY $f1_64 == $r4 = MOVFR2GR_D $f1_64 ## $f1 -> $f2
        $r4 = COPY $fcc1 == $fcc0 = PseudoCopyCFR $fcc1; $r4 = MOVCF2GR $fcc0 ## CFR $fcc1 -> CFR $fcc2
        $r4 = COPY $fcc1 == PseudoST_CFR $fcc1, %stack.0, 0; $fcc0 = PseudoLD_CFR %stack.0, 0; $r4 = MOVCF2GR $fcc0 ## CFR $fcc1 -> CFR $fcc2
        PseudoCALL &g, {results} == BL &g, {results} ## &g -> &h
        PseudoCALLIndirect $r5, {results} == PseudoJIRL_CALL $r5, 0, {results} ## $r5, 0 -> $r5, 4
        PseudoCALL_MEDIUM target-flags(loongarch-call-plt) &g, {results} == $r1 = PCADDU18I target-flags(loongarch-call36) &g; PseudoJIRL_CALL $r1, 0, {results} ## &g -> &h
    "));
    opposites(
        triple,
        exit,
        ["$r4 = COPY $r5", "$r4 = COPY $r6"],
        &[
            ["BEQ $r7, $r8, %bb.2", "BNE $r7, $r8, %bb.2"],
            ["BEQZ $r7, %bb.2", "BNEZ $r7, %bb.2"],
            ["BLT $r7, $r8, %bb.2", "BGE $r7, $r8, %bb.2"],
            ["BLTU $r7, $r8, %bb.2", "BGEU $r7, $r8, %bb.2"],
            ["BCEQZ $fcc0, %bb.2", "BCNEZ $fcc0, %bb.2"],
        ],
    );
}

#[test]
fn what_copy_propagation_simplifies_on_riscv() {
    hold(RISCV, "PseudoRET implicit $x10", "
        $x11 = ADD $x11, $x12; $x13 = COPY $x0; $x10 = ADD $x11, $x13 == $x11 = ADD $x11, $x12; $x10 = ADDI $x11, 0 ## $x11, 0 -> $x12, 0
        $x13 = COPY $x0; $x10 = ADD $x13, $x11 == $x10 = ADDI $x11, 0 ## $x11, 0 -> $x0, 0
        $x10 = COPY $vlenb == $x10 = CSRRS 3106, $x0 ## 3106 -> 3105
        bb.0:; $x13 = COPY $x0; BGEU $x13, $x11, %bb.2; bb.1:; $x10 = COPY $x12; bb.2: == bb.0:; BEQ $x11, $x0, %bb.2; bb.1:; $x10 = COPY $x12; bb.2: ## $x11, $x0 -> $x11, $x12
        bb.0:; BGEU $x0, $x11, %bb.2; bb.1:; $x10 = COPY $x12; bb.2: == bb.0:; BEQ $x11, $x0, %bb.2; bb.1:; $x10 = COPY $x12; bb.2: ## BEQ -> BNE
    ");
    let [sum, copy] = ["ADD $x11, $x13", "ADDI $x11, 0"]
        .map(|value| format!("$x10 = {value}; PseudoRET implicit $x10"));
    assert_ne!(compare(RISCV, &sum, &copy), Kept::All);
}

#[test]
fn x86_masks_calls_and_canaries() {
    hold(X86, "RET 0, $zmm0", "
        $zmm0 = VMOVDQA32Zrrk $zmm0, $k1, $zmm1 == $zmm0 = VPBLENDMDZrrk $k1, $zmm0, $zmm1 ## BLENDMD -> BLENDMQ
        $zmm0 = VMOVAPDZrrk $zmm0, $k1, $zmm1 == $zmm0 = VBLENDMPDZrrk $k1, $zmm0, $zmm1 ## $zmm0, $zmm1 -> $zmm1, $zmm0
    ");
    hold(X86, "RET 0, $rax", "
        $rax = XOR64_FP $rax, implicit-def $eflags == $rax = XOR64rr $rax, undef $rsp, implicit-def $eflags ## undef $rsp -> $rsi
        CALL64pcrel32 &g, csr_64, implicit $fp0, implicit-def $rax == CALL64pcrel32 &g, csr_64, implicit-def $rax ## CALL64 -> XCH_F $st1, implicit-def $fpsw; CALL64
        TAILJMPd64_CC &g, 4, csr_64, implicit $eflags == TAILJMPd64_CC &g, 4, csr_64, implicit $eflags ## 4, csr -> 2, csr
    ");
}

#[test]
fn a_comparison_may_take_part_of_an_offset_on_aarch64() {
    hold(AARCH64, "RET_ReallyLR implicit $x0", "
        bb.0:; $x8 = ADDXri $x1, 32, 0; $xzr = SUBSXri $x8, 0, 0, implicit-def $nzcv; Bcc 1, %bb.2, implicit $nzcv; bb.1:; $x0 = COPY $x2; bb.2: == bb.0:; $xzr = ADDSXri $x1, 32, 0, implicit-def $nzcv; Bcc 1, %bb.2, implicit $nzcv; bb.1:; $x0 = COPY $x2; bb.2: ## 32 -> 16
    ");
}
