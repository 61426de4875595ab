; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 -force-dwarf-frame-section %s -o -
; sp moves in two steps, with one directive after both.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind inexact frame-address sp
declare void @use(i8*)
define void @f() uwtable {
  %p = alloca i8, i32 5000
  call void @use(i8* %p)
  ret void
}
