; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-requires: llc 19..
; regdiff-checks: csr
; regdiff-exercises: saved_registers=6
;
; preserve_nonecc keeps only rbp, so its caller saves the other five.

declare void @plain()

declare preserve_nonecc void @special()

define preserve_nonecc void @keeps() nounwind {
  call void asm sideeffect "", "~{rbp},~{rbx}"()
  call void @plain()
  ret void
}

define void @calls() nounwind {
  call preserve_nonecc void @special()
  ret void
}
