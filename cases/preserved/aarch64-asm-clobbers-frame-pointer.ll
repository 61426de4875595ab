; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The assembly overwrites the frame pointer, and a call follows.
; regdiff-checks: preserved, unwind
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound frame-chain fp, function f, llc 14..
; regdiff-expect: unwind unsound frame-address fp, function f, llc 14..
declare void @outside()
define void @f() nounwind uwtable "frame-pointer"="all" {
  call void asm sideeffect "", "~{fp}"()
  call void @outside()
  ret void
}
