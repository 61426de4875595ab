; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sve,+sme %s -o -
; regdiff-requires: llc 19..
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=3
;
; A switch of streaming mode has a mask of its own, and makes the prologue save vg.

declare void @streaming() "aarch64_pstate_sm_enabled"

define void @f() {
  call void @streaming()
  ret void
}
