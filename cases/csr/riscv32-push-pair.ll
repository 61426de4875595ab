; RUN: llc -mtriple=riscv32-none-elf -mattr=+zcmp %s -o -
; regdiff-requires: llc 19..
; regdiff-checks: csr
; regdiff-exercises: saved_registers=5
;
; cm.push cannot take x26 without x27. A function that keeps its frame pointer does not use it.

define void @pushes() nounwind {
  call void asm sideeffect "", "~{x26}"()
  ret void
}

define void @stores() nounwind "frame-pointer"="all" {
  call void asm sideeffect "", "~{x26}"()
  ret void
}
