; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sme,+sve -O2 %s -o -
; Correct. The marks around the change of mode become unwind directives.
; regdiff-checks: values
; regdiff-requires: llc 19..
declare double @streaming(double) "aarch64_pstate_sm_enabled"
define double @f(double %x) {
  %y = call double @streaming(double %x)
  ret double %y
}
