; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; A function that returns its first argument keeps r0, although it writes it.

define i32 @callee(i32 returned %a) nounwind {
  call void asm sideeffect "", "~{r0}"()
  ret i32 %a
}

define void @caller() nounwind {
  %same = call i32 @callee(i32 1)
  ret void
}
