; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sve -O2 %s -o -
; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sve -O0 %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; Where FastISel lowers the arguments, llc overlooks the scalable result and saves d8 in place of z8.

define <vscale x 4 x i32> @f(i64 %x) noinline optnone nounwind {
  call void asm sideeffect "", "~{z8}"()
  ret <vscale x 4 x i32> zeroinitializer
}
