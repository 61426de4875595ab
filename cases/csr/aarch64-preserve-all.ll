; RUN: llc -mtriple=aarch64-linux-gnu %s -o -
; regdiff-requires: llc 17..
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=2
;
; preserve_allcc adds the whole of q8 to q31.

declare void @plain()

declare preserve_allcc void @special()

define preserve_allcc void @keeps() nounwind {
  call void @plain()
  ret void
}

define void @calls() nounwind {
  call preserve_allcc void @special()
  ret void
}
