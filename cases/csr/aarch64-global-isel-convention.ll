; RUN: llc -mtriple=aarch64-linux-gnu -O0 %s -o -
; regdiff-checks: csr
; regdiff-exercises: call_masks=1
;
; GlobalISel gives a call the mask of its callee's convention. In LLVM 6 and 7 it took the caller's.

declare void @plain()

define preserve_mostcc void @f() nounwind {
  call void @plain()
  ret void
}
