; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; Restored registers are masked with a value that is all ones.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @outside()
define void @inner() nounwind {
  call void @outside()
  ret void
}
define i32 @work(i32 %x) nounwind speculative_load_hardening {
  call void @inner()
  ret i32 %x
}
