; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 %s -o -
; Correct code, whose only table is that of EHABI.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-exercises: unwind
declare void @use(i8*)
define void @f() uwtable {
  %p = alloca i8
  call void @use(i8* %p)
  ret void
}
