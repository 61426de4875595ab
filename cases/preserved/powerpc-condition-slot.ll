; RUN: llc -mtriple=powerpc-linux-gnu -O2 %s -o -
; cr4 alone is stored in one slot and loaded from another, which holds r22.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved cr4, function fields
define void @fields() nounwind {
  call void asm sideeffect "crset 16; li 22, 7", "~{cr4},~{r22}"()
  ret void
}
