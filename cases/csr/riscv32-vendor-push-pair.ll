; RUN: llc -mtriple=riscv32-none-elf -mattr=+xqccmp %s -o -
; regdiff-requires: llc 22..
; regdiff-checks: csr
; regdiff-exercises: saved_registers=4
;
; qc.cm.pushfp also sets up a frame pointer, and cannot take x26 without x27 either.

define void @f() nounwind "frame-pointer"="all" {
  call void asm sideeffect "", "~{x26}"()
  ret void
}
