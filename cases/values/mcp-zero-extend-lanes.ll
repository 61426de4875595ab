; RUN: llc -mtriple=aarch64-linux-gnu -enable-subreg-liveness -O3 %s -o -
; The coalescer turns SUBREG_TO_REG into a write of the low half only, and the late machine-cp then deletes `mov
; w1, w0` as a copy back. The tail call reads all 64 bits of %n in x1, not the low 32. -enable-subreg-liveness
; is not a default on AArch64.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value, llc 20..21
declare void @sink2(i64, i64)
define void @pass_both2(i64 %unused, i64 %n) nounwind {
  %low = and i64 %n, 4294967295
  tail call void @sink2(i64 %n, i64 %low)
  ret void
}
