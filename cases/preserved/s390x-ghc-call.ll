; RUN: llc -mtriple=s390x-linux-gnu -O2 %s -o -
; A ghccc function has no prologue, and a call that is no tail call overwrites r14.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound return-address r14d, function step
; regdiff-expect: exec unsound return-address r14d, function step
declare void @outside()
define ghccc void @step() nounwind {
  call void @outside()
  ret void
}
