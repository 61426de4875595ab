; RUN: llc -mtriple=s390x-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=2
;
; r14d and r15d are saved, but the pair r14q is not, so a call leaves it clobbered.

define void @leaf() nounwind {
  call void asm sideeffect "", "~{r1}"()
  ret void
}

define void @middle() nounwind {
  call void asm sideeffect "", "~{r2}"()
  call void @leaf()
  ret void
}

define void @top() nounwind {
  call void @middle()
  ret void
}
