; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=2 clobber_sets=2, llc 14..
;
; A callee's narrowed mask counts towards what its caller clobbers.

define void @leaf() nounwind {
  call void asm sideeffect "", "~{rcx}"()
  ret void
}

define void @middle() nounwind {
  call void asm sideeffect "", "~{rdx}"()
  call void @leaf()
  ret void
}

define void @top() nounwind {
  call void @middle()
  ret void
}
