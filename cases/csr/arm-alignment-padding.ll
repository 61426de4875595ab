; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=4
;
; Under AAPCS an odd number of pushes gets one more register.

define void @f() nounwind {
  call void asm sideeffect "", "~{r4},~{r5}"()
  ret void
}
