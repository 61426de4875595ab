; RUN: llc -mtriple=s390x-linux-gnu -O2 %s -o -
; Correct code. The epilogue has no directives, by design.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-exercises: unwind
declare double @g(double)
define double @f(double %x) uwtable {
  %y = call double @g(double %x)
  %z = fadd double %x, %y
  ret double %z
}
