; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The status of the compare-and-swap is unused until the loop is expanded, so it is given wzr. `cbnz wzr` never
; tries again, and a store that fails counts as done.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value wzr, llc 14..19, pass aarch64-expand-pseudo
; regdiff-exercises: values

define float @accumulate(float* %total, float %x) nounwind {
  %before = atomicrmw fadd float* %total, float %x seq_cst
  ret float %before
}
