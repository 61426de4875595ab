; RUN: llc -mtriple=powerpc-linux-gnu -mattr=+spe -O2 %s -o -
; A 32-bit save of the frame pointer leaves its upper half alone.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @outside()
define double @f(double %x) nounwind "frame-pointer"="all" {
  call void @outside()
  ret double %x
}
