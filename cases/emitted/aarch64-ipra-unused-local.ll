; llc 14, 16, 17, 18, 19, 20, 21, 22, 23: under IPRA an unused local function is never compiled, and llc crashes when it
; prints its assembly.
; RUN: llc -mtriple=aarch64-linux-gnu -O2 -enable-ipra < %s
; regdiff-checks: emitted
; regdiff-requires: llc 14..
; regdiff-expect: emitted llc-crash signal
define internal i32 @orphan(i32 %x) nounwind {
  %y = shl i32 %x, 2
  ret i32 %y
}
define i32 @used(i32 %x) nounwind {
  ret i32 %x
}
