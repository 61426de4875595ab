; RUN: llc -mtriple=thumbv6m-none-eabi %s -o -
; regdiff-checks: csr
; regdiff-exercises: csr
;
; A short leaf has no far jump, so it leaves lr alone.

define i32 @f(i32 %a) nounwind {
  ret i32 %a
}
