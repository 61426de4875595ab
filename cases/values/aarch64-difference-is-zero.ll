; RUN: llc -mtriple=aarch64_be-linux-gnu -mattr=+v8.3a -O2 %s -o -
; Correct. The branch on the subtraction tells that its result is zero, so the counter needs no move.
; regdiff-checks: values
; regdiff-requires: llc 17..
@g = external global [16384 x i8], align 64
define void @f(i64 %a4, i64 %a10, i8 %trips) {
entry:
  %v1 = sub i64 %a10, %a4
  %v4 = icmp eq i64 %v1, 0
  br i1 %v4, label %leg3, label %join2
leg3:
  br label %loop5
loop5:
  %count6 = phi i8 [ 0, %leg3 ], [ %v7, %loop5 ]
  %v7 = add i8 %count6, 1
  %v8 = icmp ult i8 %v7, %trips
  br i1 %v8, label %loop5, label %after9
after9:
  ret void
join2:
  store volatile i64 %v1, ptr getelementptr (i8, ptr @g, i32 1024)
  ret void
}
