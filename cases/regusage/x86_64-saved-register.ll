; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; A saved register is kept with all its parts.

define void @callee() nounwind {
  call void asm sideeffect "", "~{rbx},~{rcx}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
