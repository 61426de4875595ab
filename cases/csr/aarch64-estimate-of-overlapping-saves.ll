; preserve_all lists both d9 and q9. Up to llc 22 the estimate of the frame counts both, which puts
; the last argument out of reach, and x15 is saved as a scratch register. llc 23 counts only q9.
; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; regdiff-requires: llc 17..
; regdiff-checks: csr
define preserve_allcc void @f(i128, i128, i128, i128, i128, i128, i128, i128, i128, i128) {
  call void asm sideeffect "", "~{q9},~{q10},~{q13},~{q15},~{q16},~{q19},~{q23},~{x9},~{x11},~{x12},~{x14}"()
  ret void
}
