; RUN: llc -mtriple=s390x-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; Any saved general register brings r15, so that one load also frees the frame.

define void @f() nounwind {
  call void asm sideeffect "", "~{r7}"()
  ret void
}
