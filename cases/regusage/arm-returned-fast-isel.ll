; RUN: llc -mtriple=armv7-linux-gnueabihf -O0 %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; FastISel overlooks `returned` when it lowers the arguments, so r0 counts as clobbered.

define i32 @same(i32 returned %x) nounwind {
  call void asm sideeffect "", "~{r0}"()
  ret i32 %x
}

define void @caller() nounwind {
  call i32 @same(i32 1)
  ret void
}
