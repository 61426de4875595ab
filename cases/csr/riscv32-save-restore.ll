; RUN: llc -mtriple=riscv32-none-elf -mattr=+save-restore %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2, llc 19..
; regdiff-expect: csr llc-crash signal, function f, llc 14..18
;
; Registers that __riscv_save_N keeps get frame objects too. Before LLVM 19, llc crashes when it
; prints them.

declare void @plain()

define void @f() nounwind {
  call void asm sideeffect "", "~{x9}"()
  call void @plain()
  ret void
}
