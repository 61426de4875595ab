; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: changed_lists computed_masks
;
; The registers of x86_regcallcc arguments, used or not, leave the list and the mask with their
; parts.

declare x86_regcallcc void @callee(i64, i64, i64, i64, i64, i64, i64, i64, i64)

define x86_regcallcc void @f(i64 %a, i64, i64, i64, i64, i64, i64, i64 %in.r12) nounwind {
  call x86_regcallcc void @callee(i64 %a, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8)
  ret void
}
