; RUN: llc -mtriple=x86_64-linux-gnu -mattr=+egpr -O2 %s -o -
; A handler does not save r16 to r31.
; regdiff-checks: preserved
; regdiff-requires: llc 18..
; regdiff-expect: preserved unsound callee-saved r16
define x86_intrcc void @tick(i8* byval(i8) %frame) nounwind {
  call void asm sideeffect "", "~{r16}"()
  ret void
}
