; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+d -target-abi=lp64f %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; Under lp64f only the single-precision half of f8 is saved, so the double is clobbered.

define void @callee() nounwind {
  call void asm sideeffect "", "~{f8}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
