; RUN: llc -mtriple=arm64-apple-macosx -mattr=+reserve-x23,+reserve-x28 -O2 %s -o -
; From llc 21, a register that the user reserves completes a pair only if it comes first in it.
; regdiff-checks: csr
; regdiff-requires: llc 14..
; regdiff-exercises: csr
define void @f() nounwind {
  call void asm sideeffect "", "~{x24},~{x27}"()
  ret void
}
