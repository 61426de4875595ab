; RUN: llc -mtriple=riscv64-unknown-elf -mattr=+v -O2 %s -o -
; The callee may use any vector register, and the handler saves none.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved, llc 14..20
declare void @service()
define void @tick() "interrupt"="machine" {
  call void @service()
  ret void
}
