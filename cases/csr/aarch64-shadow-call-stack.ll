; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+reserve-x18 %s -o -
; regdiff-checks: csr
; regdiff-exercises: call_masks=1
;
; A function with a shadow call stack gives its calls a mask that keeps x18.

declare void @plain()

define void @f() nounwind shadowcallstack {
  call void @plain()
  ret void
}
