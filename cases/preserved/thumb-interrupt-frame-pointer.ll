; In a handler that also saves r12, r7 is set to a word below its own save.
; RUN: llc -mtriple=thumbv7-linux-gnueabihf -O2 %s -o -
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound frame-chain r7
declare void @outside()

define void @handler() "frame-pointer"="all" "interrupt"="IRQ" {
  call void @outside()
  ret void
}
