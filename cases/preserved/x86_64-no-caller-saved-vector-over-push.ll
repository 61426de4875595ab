; RUN: llc -mtriple=x86_64-linux-gnu -mattr=+avx512f,-vzeroupper -O1 %s -o -
; The save of zmm0 overlaps the last push.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved rbx, llc 21..
define void @saves() nounwind "frame-pointer"="non-leaf" "no_caller_saved_registers" {
  call void asm sideeffect "", "~{xmm0},~{rax},~{rbx},~{r10},~{r11},~{r12},~{r14},~{r15}"()
  ret void
}
