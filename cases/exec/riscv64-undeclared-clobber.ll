; RUN: llc -mtriple=riscv64-linux-gnu -O2 %s -o -
; The assembly overwrites s2 without saying so, which only a real call shows.
; regdiff-checks: exec
; regdiff-requires: llc 14..
; regdiff-expect: exec unsound callee-saved x18, function liar
define void @liar() nounwind {
  call void asm sideeffect "li s2, 7", ""()
  ret void
}
