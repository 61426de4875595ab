; RUN: llc -mtriple=aarch64-linux-android -O2 %s -o -
; The mask preserves x18, which the whole program has set aside.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @outside()
define void @inner() nounwind {
  call void @outside()
  ret void
}
define i32 @work(i32 %x) nounwind shadowcallstack {
  call void @inner()
  ret i32 %x
}
