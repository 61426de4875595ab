; RUN: llc -mtriple=x86_64-apple-macosx %s -o -
; regdiff-checks: csr
; regdiff-exercises: call_masks=1
;
; Darwin reaches a thread-local through a call with a mask of its own.

@counter = external thread_local global i32

define i32 @f() nounwind {
  %value = load i32, i32* @counter
  ret i32 %value
}
