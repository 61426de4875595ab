; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1
;
; A write to s17 saves d8, the double that it is half of.

define void @f() nounwind {
  call void asm sideeffect "", "~{s17}"()
  ret void
}
