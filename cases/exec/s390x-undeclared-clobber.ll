; RUN: llc -mtriple=s390x-linux-gnu -O2 %s -o -
; The assembly overwrites f9 without saying so, which only a real call shows.
; regdiff-checks: exec
; regdiff-requires: llc 14..
; regdiff-expect: exec unsound callee-saved f9d, function liar
define void @liar() nounwind {
  call void asm sideeffect "lzdr %f9", ""()
  ret void
}
