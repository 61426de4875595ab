; RUN: llc -mtriple=powerpc64le-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1, llc 14..
;
; As the frame pointer, r31 has a slot of its own and is not among the saves.

define void @f() nounwind "frame-pointer"="all" {
  call void asm sideeffect "", "~{r29},~{r31}"()
  ret void
}
