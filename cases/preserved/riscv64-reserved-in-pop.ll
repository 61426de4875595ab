; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+zcmp,+reserve-x18 -O2 %s -o -
; A callee may set the register that the user reserves, so no restore of a group may take it in.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 19..
; regdiff-expect: preserved unsound reserved-restored x18, function f, llc 19..
declare void @outside()
define void @f() nounwind {
  call void asm sideeffect "", "~{x19}"()
  call void @outside()
  ret void
}
