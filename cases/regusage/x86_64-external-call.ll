; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; A call of a declaration clobbers all that its convention does not keep.

declare void @external()

define void @callee() nounwind {
  call void asm sideeffect "", "~{rcx}"()
  call void @external()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
