; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sme %s -o -
; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sme,+sve %s -o -
; RUN: llc -mtriple=arm64-apple-macosx -mattr=+sme %s -o -
; regdiff-requires: llc 16..
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; Without SVE, the prologue calls __arm_get_current_vg, so from LLVM 20 even a leaf saves lr.
; Darwin makes no such call, and does not save vg.

define void @described(ptr %p) uwtable "aarch64_pstate_sm_body" {
  store i32 9, ptr %p
  ret void
}

define void @undescribed(ptr %p) nounwind "aarch64_pstate_sm_body" {
  store i32 9, ptr %p
  ret void
}
