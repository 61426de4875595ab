; RUN: llc -mtriple=aarch64-linux-gnu %s -o -
; regdiff-requires: llc 19..
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=2
;
; preserve_nonecc keeps only the frame record.

declare void @plain()

declare preserve_nonecc void @special()

define preserve_nonecc void @keeps() nounwind {
  call void asm sideeffect "", "~{x19},~{d8}"()
  call void @plain()
  ret void
}

define void @calls() nounwind {
  call preserve_nonecc void @special()
  ret void
}
