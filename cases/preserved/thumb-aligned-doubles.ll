; RUN: llc -mtriple=thumbv7-apple-ios10 -O2 -mattr=+neon %s -o -
; d8 to d14 are saved in runs, on a stack that is realigned for them.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
define void @work() nounwind {
  call void asm sideeffect "", "~{d8},~{d9},~{d10},~{d11},~{d12},~{d13},~{d14}"()
  ret void
}
