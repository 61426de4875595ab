; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; The assembly overwrites edi without saying so, which only a real call shows.
; regdiff-checks: exec
; regdiff-requires: llc 14..
; regdiff-expect: exec unsound callee-saved edi, function liar
define void @liar() nounwind {
  call void asm sideeffect "movl $$7, %edi", ""()
  ret void
}
