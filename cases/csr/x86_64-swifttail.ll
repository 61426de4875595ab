; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; swifttailcc gives up r13 and r14, which a plain caller must then save.

declare void @plain()

declare swifttailcc void @special()

define swifttailcc void @keeps() nounwind {
  call void asm sideeffect "", "~{r13},~{r14}"()
  call void @plain()
  ret void
}

define void @calls() nounwind {
  call swifttailcc void @special()
  ret void
}
