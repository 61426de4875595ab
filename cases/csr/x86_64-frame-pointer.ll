; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1, llc 14..
;
; As the frame pointer, rbp is pushed apart from the others and gets no frame object.

define void @f() nounwind "frame-pointer"="all" {
  call void asm sideeffect "", "~{rbx},~{rbp}"()
  ret void
}
