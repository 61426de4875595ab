; RUN: llc -mtriple=aarch64_be-linux-gnu -mcpu=falkor -O2 %s -o -
; Correct. The output is undefined after the jump, whatever an earlier turn of the loop left in it.
; regdiff-checks: values
; regdiff-requires: llc 17..
@g = external global [16384 x i8], align 64
define void @f(i8 %trips) {
entry:
  br label %loop1
loop1:
  %count2 = phi i8 [ 0, %entry ], [ %v12, %join7 ]
  %v6 = callbr i64 asm sideeffect "mov $0, #7", "={x15},!i,~{cc}"() to label %next3 [label %side4]
side4:
  br label %join5
next3:
  br label %join5
join5:
  %v8 = load volatile i8, ptr getelementptr (i8, ptr @g, i32 2816)
  %v9 = zext i8 %v8 to i64
  %v11 = icmp sgt i64 %v9, 0
  br i1 %v11, label %leg10, label %join7
leg10:
  store volatile i64 %v6, ptr getelementptr (i8, ptr @g, i32 1536)
  br label %join7
join7:
  %v12 = add i8 %count2, 1
  %v13 = icmp ult i8 %v12, %trips
  br i1 %v13, label %loop1, label %after14
after14:
  ret void
}
