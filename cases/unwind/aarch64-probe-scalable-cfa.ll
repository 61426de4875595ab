; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sve -O2 %s -o -
; After the probing loop, `def_cfa_register` replaces the expression, and the scalable part of the frame is lost.
; regdiff-checks: unwind
; regdiff-requires: llc 18..
; regdiff-expect: unwind unsound frame-address sp
declare void @use(<vscale x 80 x i32>*)
define void @f() uwtable "probe-stack"="inline-asm" {
  %p = alloca <vscale x 80 x i32>, align 16
  call void @use(<vscale x 80 x i32>* %p)
  ret void
}
