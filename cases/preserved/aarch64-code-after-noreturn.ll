; RUN: llc -mtriple=aarch64-linux-gnu -O0 %s -o -
; The return after a call that never comes back needs no return address.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @abort() noreturn nounwind
define void @fail() nounwind {
  call void @abort()
  ret void
}
