; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=2
;
; A preserve_mostcc function that makes a plain call saves the general registers other than r11.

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
