; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 %s -o -
; lr is spilled because every scratch register is taken, which is no waste.
; regdiff-checks: waste
; regdiff-requires: llc 14..
; regdiff-exercises: waste
define void @busy() nounwind {
  %v = call i32 asm sideeffect "mov $0, #7", "=&r,~{r0},~{r1},~{r2},~{r3},~{r12}"()
  ret void
}
