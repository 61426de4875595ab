; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The output is spilled after the assembly, where the jump does not pass, and %jumped reloads it.
; regdiff-checks: values
; regdiff-requires: llc 17..
; regdiff-expect: values unsound lost-value
define i32 @jump() nounwind {
entry:
  %v = callbr i32 asm sideeffect "movl $$7, $0; jmp ${1:l}", "=r,!i"() to label %straight [label %jumped]
straight:
  call void asm sideeffect "", "~{rax},~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{rbp},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15}"()
  ret i32 %v
jumped:
  call void asm sideeffect "", "~{rax},~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{rbp},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15}"()
  %w = add i32 %v, 1
  ret i32 %w
}
