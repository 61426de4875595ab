; RUN: llc -mtriple=powerpc-linux-gnu -mattr=+spe -O2 %s -o -
; Correct code: the upper half of an SPE register is a column of its own, and needs no rule while it is intact.
; regdiff-checks: preserved, unwind
; regdiff-requires: llc 14..
declare i32 @g(i32)
define i32 @f(i32 %a) uwtable {
  %r = call i32 @g(i32 %a)
  %s = add i32 %r, %a
  call void asm sideeffect "", "~{r20}"()
  ret i32 %s
}
