; RUN: llc -mtriple=arm64-apple-ios %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=4
;
; Darwin's compact unwind information describes pairs, so each saved register brings its partner.

define void @f() nounwind {
  call void asm sideeffect "", "~{x19},~{d9}"()
  ret void
}
