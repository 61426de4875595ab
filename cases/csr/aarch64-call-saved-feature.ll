; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+call-saved-x9 %s -o -
; regdiff-checks: csr
; regdiff-exercises: changed_lists computed_masks, llc 14..
;
; +call-saved-x9 adds x9 to every list and mask.

declare void @plain()

define void @f() nounwind {
  call void asm sideeffect "", "~{x9}"()
  call void @plain()
  ret void
}
