; RUN: llc -mtriple=powerpc64le-linux-gnu -mcpu=pwr8 %s -o -
; RUN: llc -mtriple=powerpc64-linux-gnu -mcpu=pwr8 %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=3
;
; General, floating-point and vector registers are saved one by one, in both byte orders.

define void @f() nounwind {
  call void asm sideeffect "", "~{r12},~{r14},~{f14},~{v20}"()
  ret void
}
