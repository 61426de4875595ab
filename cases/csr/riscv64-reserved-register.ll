; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+reserve-x20 %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1, llc ..19
; regdiff-exercises: changed_lists saved_registers=0, llc 20..
;
; From LLVM 20, a register that +reserve-x20 sets aside leaves the list.

define void @f() nounwind {
  call void asm sideeffect "", "~{x20}"()
  ret void
}
