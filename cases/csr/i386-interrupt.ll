; RUN: llc -mtriple=i386-linux-gnu %s -o -
; RUN: llc -mtriple=i386-linux-gnu -mattr=+sse2 %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; A 32-bit interrupt handler saves vector registers only where the subtarget has them.

declare void @plain()

define x86_intrcc void @f(i8* byval(i8) %frame) nounwind {
  call void @plain()
  ret void
}
