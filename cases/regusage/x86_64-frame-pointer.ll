; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; A frame pointer has no frame object, so the collector calls it clobbered.

define void @callee() nounwind "frame-pointer"="all" {
  call void asm sideeffect "", "~{rcx}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
