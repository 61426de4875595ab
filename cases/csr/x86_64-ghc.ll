; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=6
;
; ghccc keeps nothing, so it saves nothing and its caller everything.

declare void @plain()

declare ghccc void @special()

define ghccc void @keeps() nounwind {
  call void asm sideeffect "", "~{rbx},~{r12}"()
  call void @plain()
  ret void
}

define void @calls() nounwind {
  call ghccc void @special()
  ret void
}
