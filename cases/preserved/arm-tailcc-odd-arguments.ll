; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 %s -o -
; The callee pops 8 bytes, and the caller then takes 16 back.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer sp
; regdiff-expect: preserved unsound callee-saved r11
declare tailcc void @take(i32, i32, i32, i32, i32)
define void @f() nounwind {
  call tailcc void @take(i32 1, i32 2, i32 3, i32 4, i32 5)
  ret void
}
