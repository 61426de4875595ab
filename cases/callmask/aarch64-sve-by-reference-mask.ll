; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sve -O2 %s -o -
; The only scalable argument goes by reference, so the callee need keep only d8 of z8.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound mask-exceeds-convention, function user, llc 14
declare void @plain(double, double, double, double, double, double, double, double, <vscale x 2 x i64>)
define <vscale x 2 x i64> @user(<vscale x 2 x i64> %v, double %d) nounwind {
  call void @plain(double %d, double %d, double %d, double %d, double %d, double %d, double %d, double %d, <vscale x 2 x i64> %v)
  ret <vscale x 2 x i64> %v
}
