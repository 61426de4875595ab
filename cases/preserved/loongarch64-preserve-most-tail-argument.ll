; RUN: llc -mtriple=loongarch64-linux-gnu -O2 %s -o -
; A register that carries an argument of the tail call must not be restored.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 22..
; regdiff-expect: preserved unsound argument-overwritten r4, function first
declare preserve_mostcc void @next(i64)
define preserve_mostcc void @first() nounwind {
  tail call preserve_mostcc void @next(i64 1)
  ret void
}
