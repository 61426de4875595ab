; RUN: llc -mtriple=riscv64-linux-gnu -O2 -mattr=+reserve-x18 %s -o -
; The return address comes back from the shadow call stack, whose register no callee touches.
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
