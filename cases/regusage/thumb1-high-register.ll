; RUN: llc -mtriple=thumbv6m-none-eabi %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; Thumb1 saves r8 through a low register, which is then clobbered.

define void @callee() nounwind {
  call void asm sideeffect "", "~{r8}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
