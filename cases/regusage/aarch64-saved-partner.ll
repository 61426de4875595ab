; RUN: llc -mtriple=arm64-apple-ios %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; On Darwin a register that is saved only to complete a pair counts as kept.

define void @callee() nounwind {
  call void asm sideeffect "", "~{x19}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
