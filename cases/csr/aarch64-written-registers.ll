; RUN: llc -mtriple=aarch64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; On Linux a register is saved without its neighbour, and a write to q8 saves d8.

define void @f() nounwind {
  call void asm sideeffect "", "~{x9},~{x19},~{q8},~{q16}"()
  ret void
}
