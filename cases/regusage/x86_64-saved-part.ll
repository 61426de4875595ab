; RUN: llc -mtriple=x86_64-linux-gnu -mattr=+avx %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; Saving xmm6 does not keep ymm6, which the function writes.

define win64cc void @callee() nounwind {
  call void asm sideeffect "", "~{ymm6}"()
  ret void
}

define void @caller() nounwind {
  call win64cc void @callee()
  ret void
}
