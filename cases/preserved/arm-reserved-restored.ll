; RUN: llc -mtriple=armv7-linux-gnueabihf -mattr=+reserve-r9 -O2 %s -o -
; The function sets a register that the user reserves, and the epilogue has to leave it so.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound reserved-restored r9, function set_cursor, llc 14..
define void @set_cursor() nounwind {
  call i32 asm sideeffect "mov $0, #7", "={r9}"()
  ret void
}
