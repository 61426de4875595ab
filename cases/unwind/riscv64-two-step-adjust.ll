; RUN: llc -mtriple=riscv64-linux-gnu -O2 < %s
; sp moves by -2048 and then -960, with one directive after both. The CFA is wrong by 2048 at the second
; `addi`, and likewise in the epilogue. Wrong only between calls: profilers and debuggers.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind inexact frame-address x2, llc 16..

define i8 @scratch(i64 %i) uwtable {
  %buf = alloca i8, i32 3000, align 8
  %p = getelementptr i8, i8* %buf, i64 %i
  store volatile i8 7, i8* %p
  %v = load volatile i8, i8* %buf
  ret i8 %v
}
