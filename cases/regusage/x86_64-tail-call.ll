; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=2
;
; A tail call gets a narrowed mask too, and counts towards what its function clobbers.

define void @leaf() nounwind {
  call void asm sideeffect "", "~{rcx}"()
  ret void
}

define void @relay() nounwind {
  tail call void @leaf()
  ret void
}

define void @top() nounwind {
  call void @relay()
  ret void
}
