; RUN: llc -mtriple=x86_64-linux-gnu -O0 %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: csr
; regdiff-exercises: changed_lists
;
; A result leaves the list only where FastISel gives up on the return, as on a vector constant.

define <4 x i32> @constant() nounwind "no_caller_saved_registers" {
  ret <4 x i32> zeroinitializer
}

define i32 @scalar() nounwind "no_caller_saved_registers" {
  ret i32 1
}
