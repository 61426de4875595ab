; RUN: llc -mtriple=powerpc64le-unknown-freebsd -O2 -relocation-model=pic %s -o -
; The printer turns a pseudo that clobbers no floating-point register into `bl __tls_get_addr`, and f0 is live across it.
; regdiff-checks: emitted
; regdiff-requires: llc 14..
; regdiff-expect: emitted unsound expansion f0

@gauge = thread_local global double 0.0

define void @record(double %x) nounwind {
  %twice = fadd double %x, %x
  store double %twice, double* @gauge
  ret void
}
