; RUN: llc -mtriple=riscv64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; ra is on the list, so a call saves it like any other register.

declare void @plain()

define void @f() nounwind {
  call void asm sideeffect "", "~{x9},~{x5}"()
  call void @plain()
  ret void
}
