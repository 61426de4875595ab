; The branch is found never to be taken only after the prologue, with its realignment, was put in that leg.
; RUN: llc -mtriple=riscv64-linux-gnu -O2 %s -o -
; regdiff-requires: llc 15..
; regdiff-checks: preserved
define i32 @f(<4 x i32> %vector, i32 %small, i32 %result) {
  %local = alloca i8, i32 40000, align 512
  %wide = zext i32 %small to i64
  %is_negative = icmp slt i64 %wide, 0
  br i1 %is_negative, label %never, label %always
never:
  store <4 x i32> %vector, ptr %local, align 8
  ret i32 0
always:
  ret i32 %result
}
