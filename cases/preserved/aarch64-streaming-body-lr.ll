; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sme -O2 %s -o -
; The prologue of a leaf calls `__arm_get_current_vg`, and lr is not saved.
; regdiff-checks: preserved
; regdiff-requires: llc 16..
; regdiff-expect: preserved unsound return-address lr, llc 19
define void @mark(i32* %p) uwtable "aarch64_pstate_sm_body" {
  store i32 9, i32* %p
  ret void
}
