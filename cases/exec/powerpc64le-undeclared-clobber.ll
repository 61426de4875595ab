; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 %s -o -
; The assembly overwrites v25 without saying so, which only a real call shows.
; regdiff-checks: exec
; regdiff-requires: llc 14..
; regdiff-expect: exec unsound callee-saved v25, function liar
define void @liar() nounwind {
  call void asm sideeffect "vspltisb 25, 7", ""()
  ret void
}
