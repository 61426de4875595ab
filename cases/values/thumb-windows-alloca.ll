; RUN: llc -mtriple=thumbv7-w64-mingw32 -O2 %s -o -
; Correct code: the subtraction for a dynamic alloca has the flag frame-setup, and is no part of the prologue.
; regdiff-checks: preserved, callmask, unwind, values
; regdiff-requires: llc 14..
declare void @use(i8*)
define void @f(i32 %n) nounwind {
  %p = alloca i8, i32 %n, align 8
  call void @use(i8* %p)
  ret void
}
