; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+call-saved-x9 %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; +call-saved-x9 saves x9, but only a register on the convention's own list brings its parts.

define void @callee() nounwind {
  call void asm sideeffect "", "~{w9}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
