; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+d -target-abi=lp64d %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=2
;
; Masks pass up a chain of calls.

define void @leaf() nounwind {
  call void asm sideeffect "", "~{x5},~{f0}"()
  ret void
}

define void @middle() nounwind {
  call void asm sideeffect "", "~{x9},~{x10}"()
  call void @leaf()
  ret void
}

define void @top() nounwind {
  call void @middle()
  ret void
}
