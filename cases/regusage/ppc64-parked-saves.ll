; RUN: llc -mtriple=powerpc64le-linux-gnu -mcpu=pwr9 -ppc-enable-pe-vector-spills %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; A register that the prologue keeps in a vector register counts as saved without a frame object.

define void @callee() nounwind {
  call void asm sideeffect "", "~{r14},~{r15}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
