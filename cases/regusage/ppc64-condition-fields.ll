; RUN: llc -mtriple=powerpc64le-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1, llc 14..
;
; cr2 counts as saved although the frame object that it shares names only cr4.

define void @callee() nounwind {
  call void asm sideeffect "", "~{cr2},~{cr4},~{cr5}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
