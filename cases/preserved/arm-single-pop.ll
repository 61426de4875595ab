; RUN: llc -mtriple=armv7-apple-ios -O2 %s -o -
; Darwin pushes r8 on its own, and pops it with a load that then moves the stack pointer.
; regdiff-checks: preserved
; regdiff-exercises: preserved
define void @f() nounwind "frame-pointer"="all" {
  call void asm sideeffect "", "~{r4},~{r8}"()
  ret void
}
