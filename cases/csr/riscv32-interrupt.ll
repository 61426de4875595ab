; RUN: llc -mtriple=riscv32-none-elf %s -o -
; RUN: llc -mtriple=riscv32-none-elf -mattr=+f %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; An interrupt handler that makes a call saves every volatile register, floating-point ones
; included.

declare void @plain()

define void @f() nounwind "interrupt"="machine" {
  call void @plain()
  ret void
}
