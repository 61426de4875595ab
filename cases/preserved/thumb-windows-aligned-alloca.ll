; RUN: llc -mtriple=thumbv7-w64-mingw32 -O2 %s -o -
; A dynamic alloca that goes through `__chkstk` is rounded to 8 bytes, whatever alignment it asks for.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound object-alignment sp
declare void @use(i8*)
define void @f(i32 %n) nounwind {
  %p = alloca i8, i32 %n, align 64
  call void @use(i8* %p)
  ret void
}
