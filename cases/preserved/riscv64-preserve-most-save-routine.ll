; RUN: llc -mtriple=riscv64-linux-gnu -O2 -mattr=+save-restore %s -o -
; The save routine is called through t0, which the convention preserves.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 22..
; regdiff-expect: preserved unsound callee-saved x5, function wrapper
declare preserve_mostcc void @outside()
define preserve_mostcc void @wrapper() nounwind {
  call preserve_mostcc void @outside()
  ret void
}
