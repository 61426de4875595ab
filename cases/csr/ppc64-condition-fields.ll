; RUN: llc -mtriple=powerpc64le-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1, llc 14..
; regdiff-expect: csr llc-crash signal, llc 6..7
;
; cr2, cr3 and cr4 share a slot, whose frame object names only the last that is saved.

define void @f() nounwind {
  call void asm sideeffect "", "~{cr2},~{cr3}"()
  ret void
}
