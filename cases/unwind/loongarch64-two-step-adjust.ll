; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+d -O2 %s -o -
; sp moves by -2048 and then by the rest, with one directive after both.
; regdiff-checks: unwind
; regdiff-requires: llc 16..
; regdiff-expect: unwind inexact frame-address r3
define i8 @scratch(i64 %i) uwtable {
  %buf = alloca i8, i32 3000, align 8
  %p = getelementptr i8, ptr %buf, i64 %i
  store volatile i8 7, ptr %p
  %v = load volatile i8, ptr %buf
  ret i8 %v
}
