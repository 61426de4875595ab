; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: call_masks
; regdiff-exercises: changed_lists computed_masks, llc 17..
;
; From LLVM 17, the register of a preserve_mostcc result leaves the list and the mask.

declare preserve_mostcc i64 @callee()

define preserve_mostcc i64 @f() nounwind {
  %result = call preserve_mostcc i64 @callee()
  %next = add i64 %result, 1
  ret i64 %next
}
