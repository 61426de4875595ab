; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; coldcc preserves xmm0, but not when it carries the result.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound result-overwritten xmm0, function zero
; regdiff-expect: exec unsound result-overwritten xmm0, function zero
define coldcc <4 x i32> @zero() nounwind {
  ret <4 x i32> zeroinitializer
}
