; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+reserve-x9,+reserve-x28 -O2 %s -o -
; The program sets reserved registers as inputs of assembly. Up to llc 20, the epilogue puts the old x28 back.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound reserved-restored x28, function tied, llc 14..20
define void @input(i64 %n) nounwind {
  call void asm sideeffect "", "{x9}"(i64 %n)
  ret void
}
define void @tied() nounwind {
  %v = call i64 asm sideeffect "", "={x28},0"(i64 238)
  ret void
}
