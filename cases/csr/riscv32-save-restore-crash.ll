; RUN: llc -mtriple=riscv32-none-elf -mattr=+save-restore %s -o -
; Registers that __riscv_save_N keeps have no frame object, and llc crashes when it prints them.
; regdiff-checks: csr
; regdiff-requires: llc 14..18
; regdiff-expect: csr llc-crash signal, function f
declare void @plain()
define void @f() nounwind {
  call void asm sideeffect "", "~{x9}"()
  call void @plain()
  ret void
}
