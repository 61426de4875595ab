; RUN: llc -mtriple=i686-linux-gnu -O2 -enable-ipra %s -o -
; Functions that call each other keep the frame pointer, whichever is compiled first.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @outside(i8*)
define internal void @even(i8 %n) nounwind {
  %local = alloca i8, i8 %n
  call void @odd(i8 %n)
  call void @outside(i8* %local)
  ret void
}
define void @odd(i8 %n) nounwind {
  %local = alloca i8, i8 %n
  call void @even(i8 %n)
  call void @outside(i8* %local)
  ret void
}
