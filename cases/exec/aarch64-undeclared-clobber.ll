; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The assembly overwrites d9 without saying so, which only a real call shows.
; regdiff-checks: exec
; regdiff-requires: llc 14..
; regdiff-expect: exec unsound callee-saved d9, function liar
define void @liar() nounwind {
  call void asm sideeffect "movi d9, #0", ""()
  ret void
}
