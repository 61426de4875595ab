; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; What preserve_mostcc saves is kept, so only r11 is left.

define preserve_mostcc void @callee() nounwind {
  call void asm sideeffect "", "~{rcx},~{rsi},~{r11}"()
  ret void
}

define void @caller() nounwind {
  call preserve_mostcc void @callee()
  ret void
}
