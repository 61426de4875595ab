; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; Every ARM function clobbers r12, which a veneer of the linker may use.

define void @callee() nounwind {
  call void asm sideeffect "", "~{r1}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
