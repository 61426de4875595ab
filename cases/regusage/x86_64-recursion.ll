; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1 clobber_sets=2
;
; In a cycle, the function that is compiled first keeps the mask of the convention.

define void @ping() nounwind {
  call void @pong()
  ret void
}

define void @pong() nounwind {
  call void @ping()
  ret void
}
