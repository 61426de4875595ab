; RUN: llc -mtriple=powerpc64le-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: call_masks=1
;
; The call with which setjmp finds its own address keeps nothing.

declare i32 @llvm.eh.sjlj.setjmp(i8*)

define i32 @f(i8* %buffer) nounwind {
  %again = call i32 @llvm.eh.sjlj.setjmp(i8* %buffer)
  ret i32 %again
}
