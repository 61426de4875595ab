; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; A write to bh or r12w saves the whole register.

define void @f() nounwind {
  call void asm sideeffect "", "~{bh},~{r12w}"()
  ret void
}
