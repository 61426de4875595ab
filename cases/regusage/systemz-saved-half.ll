; RUN: llc -mtriple=s390x-linux-gnu -mcpu=z13 %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; Saving f8 does not keep v8, which the function writes.

define void @callee() nounwind {
  call void asm sideeffect "", "~{v8}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
