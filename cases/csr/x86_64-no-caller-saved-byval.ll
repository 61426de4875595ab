; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1
;
; An argument that is passed by value takes no register, so the next is in rdi and rsi stays saved.

define void @f(i64* byval(i64) %copy, i64 %next) nounwind "no_caller_saved_registers" {
  call void asm sideeffect "", "~{rdi},~{rsi}"()
  ret void
}
