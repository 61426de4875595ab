; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The assembly overwrites rbx without saying so, which only a real call shows.
; regdiff-checks: exec
; regdiff-requires: llc 14..
; regdiff-expect: exec unsound callee-saved rbx, function liar
define void @liar() nounwind {
  call void asm sideeffect "movq $$7, %rbx", ""()
  ret void
}
