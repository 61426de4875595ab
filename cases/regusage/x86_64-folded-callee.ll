; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: clobber_sets
;
; The load of the callee's address is hoisted out of the loop, so propagation meets an indirect call.
; The spiller then folds the load back in, and the call names its callee but keeps csr_64.

define void @callee() nounwind nonlazybind {
  ret void
}

define void @caller(i1 %again) nounwind {
entry:
  br label %loop
loop:
  call void @callee()
  call void asm sideeffect "", "~{rax},~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{rbp},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15}"()
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
