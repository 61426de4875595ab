; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; A function that pushes anything also pushes lr, so that its pop returns.

define void @f() nounwind {
  call void asm sideeffect "", "~{r4}"()
  ret void
}
