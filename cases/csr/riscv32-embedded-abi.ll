; RUN: llc -mtriple=riscv32-none-elf -target-abi=ilp32e %s -o -
; regdiff-requires: llc 18..
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; ilp32e keeps only ra, s0 and s1.

declare void @plain()

define void @f() nounwind {
  call void asm sideeffect "", "~{x9},~{x18}"()
  call void @plain()
  ret void
}
