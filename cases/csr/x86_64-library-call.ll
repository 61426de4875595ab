; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: call_masks=1
;
; A call that selection invents has the C mask, whatever the convention of its caller.

define preserve_mostcc double @f(double %a, double %b) nounwind {
  %rest = frem double %a, %b
  ret double %rest
}
