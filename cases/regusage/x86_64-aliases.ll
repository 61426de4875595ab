; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; A def clobbers every alias: ch takes cx, ecx and rcx, but not cl.

define void @callee() nounwind {
  call void asm sideeffect "", "~{ch},~{r8d}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
