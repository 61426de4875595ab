; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; Correct code: the prologue may call `__morestack`, which runs the body on a new stack.
; regdiff-checks: preserved, callmask, unwind, values
; regdiff-requires: llc 14..
declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)
define i32 @wait(i64 %a, i64 %b, i16 %n, i32 %r) nounwind uwtable "split-stack" {
  %counts = alloca i8, i32 32, align 16
  call void @llvm.memset.p0i8.i64(i8* align 16 %counts, i8 0, i64 32, i1 false)
  br label %loop
loop:
  %same = icmp eq i64 %b, %a
  br i1 %same, label %done, label %loop
done:
  %many = icmp ugt i16 %n, 2
  br i1 %many, label %some, label %none
none:
  ret i32 0
some:
  ret i32 %r
}
