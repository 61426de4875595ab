; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: changed_lists computed_masks
;
; The ninth floating-point argument of x86_regcallcc takes xmm8 out of the list and the mask.

declare x86_regcallcc void @callee([9 x float])

define x86_regcallcc void @f([9 x float] %all) nounwind {
  call x86_regcallcc void @callee([9 x float] %all)
  ret void
}
