; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 -mattr=+neon %s -o -
; The assembly overwrites d9 without saying so, which only a real call shows.
; regdiff-checks: exec
; regdiff-requires: llc 14..
; regdiff-expect: exec unsound callee-saved d9, function liar
define void @liar() nounwind {
  call void asm sideeffect "vmov.i32 d9, #7", ""()
  ret void
}
