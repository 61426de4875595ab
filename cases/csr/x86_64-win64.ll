; RUN: llc -mtriple=x86_64-pc-windows-msvc %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=3
;
; Win64 also keeps rsi, rdi and xmm6 to xmm15.

define void @f() nounwind {
  call void asm sideeffect "", "~{rsi},~{rdi},~{xmm5},~{xmm6}"()
  ret void
}
