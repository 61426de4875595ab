; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 -mcpu=pwr10 %s -o -
; f1 carries the result, and is restored as half of the pair that holds f0.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound result-overwritten vsl1, function answer, llc 15..
; regdiff-expect: exec unsound result-overwritten f1, function answer, llc 15..
define coldcc double @answer() nounwind {
  call void asm sideeffect "", "~{f0}"()
  ret double 2.0
}
