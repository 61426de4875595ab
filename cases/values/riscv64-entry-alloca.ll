; RUN: llc -mtriple=riscv64-linux-gnu -O2 %s -o -
; Correct. The stack pointer is a constant only in the version that has its frame.
; regdiff-checks: values
; regdiff-requires: llc 17..
@g = external global [256 x i8], align 64
define void @f_0() nounwind {
  %v1 = load volatile i8, ptr @g
  %p2 = alloca i8, i8 %v1
  store volatile ptr %p2, ptr @g
  ret void
}
