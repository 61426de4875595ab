; RUN: llc -mtriple=powerpc-linux-gnu -O2 -enable-ipra %s -o -
; The mask also preserves x22, whose upper half a 32-bit processor does not have.
; regdiff-checks: callmask
; regdiff-requires: llc 14..
; regdiff-exercises: callmask
define dso_local void @callee() nounwind {
  call void asm sideeffect "li 22, 7", "~{r22}"()
  ret void
}
define void @entry() nounwind {
  call void @callee()
  ret void
}
