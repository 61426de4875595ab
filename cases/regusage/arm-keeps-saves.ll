; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; ARM saves its registers even in a local, norecurse function.

define internal void @callee() nounwind norecurse {
  call void asm sideeffect "", "~{r4},~{d8}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
