; RUN: llc -mtriple=s390x-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1
;
; A saved floating-point register does not bring r15.

define void @f() nounwind {
  call void asm sideeffect "", "~{f8}"()
  ret void
}
