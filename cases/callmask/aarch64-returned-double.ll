; RUN: llc -mtriple=aarch64-linux-gnu -O0 %s -o -
; The `returned` argument travels in d0, so the mask may not preserve x0.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound callee-clobbers x0, function entry
; regdiff-expect: exec unsound callee-clobbers x0, function same
define double @same(double returned %x, i64 %n) nounwind {
  %v = call i64 asm sideeffect "mov $0, #7", "={x0}"()
  ret double %x
}
define double @entry(double %x) nounwind {
  %r = call double @same(double returned %x, i64 1)
  ret double %r
}
