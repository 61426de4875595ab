; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sve %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=1
;
; A scalable argument gives a plain function the SVE list, and a call the SVE mask.

declare void @callee(<vscale x 4 x i32>)

define void @f(<vscale x 4 x i32> %vector) nounwind {
  call void asm sideeffect "", "~{z8},~{p4}"()
  call void @callee(<vscale x 4 x i32> %vector)
  ret void
}
