; RUN: llc -mtriple=x86_64-pc-windows-msvc -mattr=+avx %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1
;
; A write to ymm6 saves xmm6, which is all that Win64 keeps of it.

define void @f() nounwind {
  call void asm sideeffect "", "~{ymm6}"()
  ret void
}
