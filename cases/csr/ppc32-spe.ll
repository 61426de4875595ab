; RUN: llc -mtriple=powerpc-linux-gnu -mattr=+spe %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=1
;
; With SPE the callee-saved general registers have a 64-bit form.

declare void @plain()

define void @f() nounwind {
  call void asm sideeffect "", "~{r20}"()
  call void @plain()
  ret void
}
