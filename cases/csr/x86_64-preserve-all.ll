; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; RUN: llc -mtriple=x86_64-linux-gnu -mattr=+avx %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=2
;
; preserve_allcc also saves the vector registers, at the width that the subtarget has.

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
