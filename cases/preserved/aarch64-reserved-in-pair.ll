; RUN: llc -mtriple=arm64-apple-macosx -mattr=+reserve-x25 -O2 %s -o -
; A callee may set the register that the user reserves, so no restore of a group may take it in.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound reserved-restored x25, function f, llc 14..
declare void @outside()
define void @f() nounwind {
  call void asm sideeffect "", "~{x26}"()
  call void @outside()
  ret void
}
