; RUN: llc -mtriple=i386-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=4
;
; i386 keeps ebx, esi, edi and ebp.

define void @f() nounwind {
  call void asm sideeffect "", "~{eax},~{ebx},~{esi},~{edi},~{ebp}"()
  ret void
}
