; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; An IRQ handler saves all that a callee may overwrite; an FIQ handler has its own r8 to r12.

declare void @plain()

define void @irq() nounwind "interrupt"="IRQ" {
  call void @plain()
  ret void
}

define void @fiq() nounwind "interrupt"="FIQ" {
  call void @plain()
  ret void
}
