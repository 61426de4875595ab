; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=-f -O2 -enable-ipra %s -o -
; The ABI preserves f24 to f31 and the collected mask does not, on a processor that lacks them.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 16..
; regdiff-exercises: preserved
declare void @outside()
define internal void @relay() nounwind {
  call void @outside()
  ret void
}
define void @entry() nounwind {
  call void @relay()
  ret void
}
