; RUN: llc -mtriple=x86_64-linux-gnu -mattr=+reserve-r14 -O2 %s -o -
; The function sets a register that the user reserves, and the epilogue has to leave it so.
; regdiff-checks: csr, preserved, callmask, values
; regdiff-requires: llc 23..
; regdiff-exercises: preserved
define void @set_cursor() nounwind {
  call i64 asm sideeffect "mov $$7, $0", "={r14}"()
  ret void
}
