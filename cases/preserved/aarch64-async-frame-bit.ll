; RUN: llc -mtriple=aarch64-linux-gnu -O2 < %s
; Correct code. The prologue sets bit 60 of the frame pointer and the epilogue clears it.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @visit()
define swifttailcc void @resume(i8* swiftasync %ctx) "frame-pointer"="all" {
  call void @visit()
  ret void
}
