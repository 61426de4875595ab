; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; A frame too large for every offset saves two more registers: a scratch register and its padding.

define void @f() nounwind {
  %slot = alloca i32
  %pad = alloca [5000 x i8]
  %first = getelementptr [5000 x i8], [5000 x i8]* %pad, i32 0, i32 0
  store volatile i8 0, i8* %first
  store volatile i32 0, i32* %slot
  ret void
}
