; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+v -O2 %s -o -
; A loop probes the scalable part of the frame, and the last argument is then found from sp.
; regdiff-checks: values, preserved, unwind
; regdiff-requires: llc 20..
; regdiff-exercises: values preserved unwind

declare void @outside(i64)

define void @f(ptr %to, <4 x i32> %v, i128 %a, i128 %b, i128 %c, i64 %d, i64 %last) "probe-stack"="inline-asm" {
  call void @outside(i64 %last)
  store <4 x i32> %v, ptr %to
  ret void
}
