; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; A function that skips its saves lists the callee-saved registers that it writes.

define internal void @callee() nounwind norecurse {
  call void asm sideeffect "", "~{rbx},~{r12}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
