; RUN: llc -mtriple=i686-linux-gnu -O2 -relocation-model=pic %s -o -
; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; What the callee popped is not put back, since the epilogue releases that much less.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
declare tailcc void @callee() nounwind

define tailcc void @returns() nounwind {
  call tailcc void @callee()
  call void asm sideeffect "", "~{esi}"()
  call tailcc void @callee()
  ret void
}
