; RUN: llc -mtriple=aarch64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1
;
; A frame too large for every offset saves one more register to compute addresses in.

define void @f() nounwind {
  %slot = alloca i32
  %pad = alloca [4000 x i8]
  %first = getelementptr [4000 x i8], [4000 x i8]* %pad, i32 0, i32 0
  store volatile i8 0, i8* %first
  store volatile i32 0, i32* %slot
  ret void
}
