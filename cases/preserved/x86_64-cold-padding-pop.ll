; RUN: llc -mtriple=x86_64-linux-gnu -O1 -mattr=+egpr,+push2pop2 %s -o -
; The padding before paired pushes is popped into a register that was just restored.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 18..
; regdiff-expect: preserved unsound callee-saved rcx, function padded, llc 18..21
define coldcc i64 @padded(i64 %x, double* %place) nounwind {
  %value = load double, double* %place
  %rest = frem double %value, 3.0
  store double %rest, double* %place
  ret i64 %x
}
