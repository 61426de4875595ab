; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: csr
; regdiff-exercises: changed_lists=1
;
; A result too large for registers takes rdi for its address, so the argument is in rsi.

define [8 x i64] @f(i64 %a) nounwind "no_caller_saved_registers" {
  call void asm sideeffect "", "~{rdi},~{rsi},~{rdx}"()
  ret [8 x i64] undef
}
