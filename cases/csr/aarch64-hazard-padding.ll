; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sme -aarch64-stack-hazard-size=1024 %s -o -
; regdiff-requires: llc 19..
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; Padding between the general and the floating-point saves makes the frame large enough for a
; scratch register.

define void @f() nounwind "aarch64_pstate_sm_enabled" {
  call void asm sideeffect "", "~{d8}"()
  ret void
}
