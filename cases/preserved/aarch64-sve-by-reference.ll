; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sve -O2 %s -o -
; The scalable argument finds no free register and goes by reference, so the base convention applies.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @sink(double)
define void @plain(double %a, double %b, double, double, double, double, double, double, <vscale x 2 x i64> %v) nounwind {
  call void @sink(double %a)
  call void @sink(double %b)
  ret void
}
