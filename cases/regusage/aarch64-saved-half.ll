; RUN: llc -mtriple=aarch64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; Saving d8 does not keep q8, which the function writes.

define void @callee() nounwind {
  call void asm sideeffect "", "~{q8}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
