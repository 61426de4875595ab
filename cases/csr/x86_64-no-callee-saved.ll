; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=6, llc 14..
;
; no_callee_saved_registers empties the list, so its caller saves everything.

define void @keeps() nounwind "no_callee_saved_registers" {
  call void asm sideeffect "", "~{rbx},~{r12}"()
  ret void
}

define void @calls() nounwind {
  call void @keeps() "no_callee_saved_registers"
  ret void
}
