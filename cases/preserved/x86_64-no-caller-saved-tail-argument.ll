; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; A register that carries an argument of the tail call must not be restored.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound argument-overwritten rdi, function careful, llc 14..19
; regdiff-expect: preserved unsound tail-call-clobbers, function careful, llc 14..19
declare void @outside(i64)
define void @careful() nounwind "no_caller_saved_registers" {
  tail call void @outside(i64 1)
  ret void
}
