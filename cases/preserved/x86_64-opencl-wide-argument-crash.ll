; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The convention's registers run out in the middle of the i128 arguments.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved llc-crash signal, function kernel, llc 20..
define intel_ocl_bicc i128 @kernel(i64 %a, i128 %b, i128 %c) {
  ret i128 0
}
