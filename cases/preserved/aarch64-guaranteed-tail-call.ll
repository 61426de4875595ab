; RUN: llc -mtriple=aarch64-linux-gnu -O2 -tailcallopt %s -o -
; A C function may not pop its stack arguments, even for a guaranteed tail call.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer sp, function first, llc 14..22
; regdiff-expect: exec unsound callee-saved sp, function first, llc 14..22
define void @last() nounwind {
  ret void
}
define void @first(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %stacked) nounwind {
  tail call void @last()
  ret void
}
