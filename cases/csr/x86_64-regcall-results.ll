; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: changed_lists computed_masks
;
; The registers of an x86_regcallcc result leave the list and the mask.

declare x86_regcallcc [9 x i64] @callee()

define x86_regcallcc [9 x i64] @f() nounwind {
  %result = call x86_regcallcc [9 x i64] @callee()
  ret [9 x i64] %result
}
