; RUN: llc -mtriple=x86_64-linux-gnu -O2 -mattr=+egpr,+push2pop2 %s -o -
; Pushes in pairs, vector saves and a realigned stack meet in one prologue.
; regdiff-checks: preserved
; regdiff-requires: llc 19..
; regdiff-expect: preserved llc-crash signal, function wrapper
declare void @outside()
define void @wrapper() nounwind "no_caller_saved_registers" "stackrealign" {
  call void @outside()
  ret void
}
