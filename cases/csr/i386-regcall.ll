; RUN: llc -mtriple=i386-linux-gnu %s -o -
; RUN: llc -mtriple=i386-linux-gnu -mattr=+sse2 %s -o -
; regdiff-checks: csr
; regdiff-exercises: changed_lists computed_masks
;
; With five x86_regcallcc arguments, esi and edi leave the list and the mask.

declare x86_regcallcc void @callee([5 x i32])

define x86_regcallcc void @f([5 x i32] %all) nounwind {
  call x86_regcallcc void @callee([5 x i32] %all)
  ret void
}
