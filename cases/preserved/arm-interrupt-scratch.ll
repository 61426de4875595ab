; RUN: llc -mtriple=armv7-none-eabi -O2 %s -o -
; Correct code. The handler saves the registers that its callee may change.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @service()
define void @tick() "interrupt"="IRQ" {
  call void @service()
  ret void
}
