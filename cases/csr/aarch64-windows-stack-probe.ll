; RUN: llc -mtriple=aarch64-pc-windows-msvc %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2, llc 14..
;
; On Windows a frame of more than a page saves the frame record for the call of the probe.

define void @f() nounwind {
  %slot = alloca i32
  %pad = alloca [5000 x i8]
  %first = getelementptr [5000 x i8], [5000 x i8]* %pad, i32 0, i32 0
  store volatile i8 0, i8* %first
  store volatile i32 0, i32* %slot
  ret void
}
