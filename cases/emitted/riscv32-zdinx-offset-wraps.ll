; RUN: llc -mtriple=riscv32 -mattr=+zdinx -O2 %s -o -
; A double is stored at offset 2044 from its base; the pseudo is split in two, and the second offset, 2048, is encoded as -2048.
; regdiff-checks: emitted, values
; regdiff-requires: llc 14..
; regdiff-expect: emitted unsound encoding, llc 17..19
; regdiff-expect: values unsound operands, llc 17..19

define void @put(i8* %table, double %a, double %b) nounwind {
  %sum = fadd double %a, %b
  %byte = getelementptr i8, i8* %table, i32 4091
  %slot = bitcast i8* %byte to double*
  store double %sum, double* %slot, align 8
  ret void
}
