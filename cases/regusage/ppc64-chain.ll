; RUN: llc -mtriple=powerpc64le-linux-gnu -mcpu=pwr8 %s -o -
; RUN: llc -mtriple=powerpc64-linux-gnu -mcpu=pwr8 %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=2
;
; Masks pass up a chain of calls, in both byte orders.

define void @leaf() nounwind {
  call void asm sideeffect "", "~{r5},~{f1}"()
  ret void
}

define void @middle() nounwind {
  call void asm sideeffect "", "~{r14},~{v2}"()
  call void @leaf()
  ret void
}

define void @top() nounwind {
  call void @middle()
  ret void
}
