; RUN: llc -mtriple=riscv64-linux-gnu -O2 -mattr=+v %s -o -
; v0 and v1 are written as one group, and v1 is callee-saved.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 19..
; regdiff-expect: preserved unsound callee-saved v1, function group, llc 22..
define riscv_vector_cc void @group() nounwind {
  %v = call <vscale x 4 x i32> asm sideeffect "vmv2r.v $0, v8", "={v0}"()
  ret void
}
