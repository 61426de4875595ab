; RUN: llc -mtriple=aarch64-linux-gnu %s -o -
; RUN: llc -mtriple=arm64-apple-ios %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=2
;
; preserve_mostcc adds x9 to x15.

declare void @plain()

declare preserve_mostcc void @special()

define preserve_mostcc void @keeps() nounwind {
  call void @plain()
  ret void
}

define void @calls() nounwind {
  call preserve_mostcc void @special()
  ret void
}
