; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; The prologue saves the callee-saved registers that the body writes, and no volatile one.

define void @f() nounwind {
  call void asm sideeffect "", "~{rbx},~{r14},~{rcx},~{r11}"()
  ret void
}
