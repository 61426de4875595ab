; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=x86_64-linux-gnu -O0 %s -o -
; regdiff-checks: csr
; regdiff-exercises: call_masks=1
;
; A call through a pointer takes its mask from the convention of the call itself.

define void @f(void ()* %target) nounwind {
  call preserve_allcc void %target()
  ret void
}
