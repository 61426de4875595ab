; RUN: llc -mtriple=aarch64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=2
;
; Masks pass up a chain of calls, with the register tuples that each def overlaps.

define void @leaf() nounwind {
  call void asm sideeffect "", "~{x9},~{d0}"()
  ret void
}

define void @middle() nounwind {
  call void asm sideeffect "", "~{w10},~{q31}"()
  call void @leaf()
  ret void
}

define void @top() nounwind {
  call void @middle()
  ret void
}
