; RUN: llc -mtriple=aarch64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1, llc 14..
;
; A win64cc function on Linux saves x18 for its Windows caller.

define win64cc void @f() nounwind {
  ret void
}
