; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sve -O2 %s -o -
; The step and the test of the probing loops are outlined.
; regdiff-checks: preserved
; regdiff-requires: llc 18..
declare void @first()
declare void @second()
define <vscale x 4 x i32> @f39(<vscale x 4 x i32> %v7) "probe-stack"="inline-asm" minsize {
  %local1 = alloca i8, i32 40000
  call void @first()
  %v10 = mul <vscale x 4 x i32> %v7, zeroinitializer
  ret <vscale x 4 x i32> %v10
}
define <vscale x 4 x i32> @f86(<vscale x 4 x i32> %v9) "probe-stack"="inline-asm" minsize {
  %local0 = alloca i8, i32 70000
  call void @second()
  ret <vscale x 4 x i32> %v9
}
