; RUN: llc -mtriple=thumbv6m-none-eabi %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=6
;
; Thumb1 saves high registers through low ones, and pushes those too when arguments fill r0 to r3.

define void @f(i32 %a, i32 %b, i32 %c, i32 %d) nounwind {
  call void asm sideeffect "", "r,r,r,r,~{r8},~{r9},~{r10}"(i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}
