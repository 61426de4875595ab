; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 %s -o -
; The builtin finds its own address with a branch and link, so even a leaf has to save lr.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound return-address lr8, function mark
@buffer = global [5 x i64] zeroinitializer
declare i32 @llvm.eh.sjlj.setjmp(i8*)
define i32 @mark() nounwind {
  %r = call i32 @llvm.eh.sjlj.setjmp(i8* bitcast ([5 x i64]* @buffer to i8*))
  ret i32 %r
}
