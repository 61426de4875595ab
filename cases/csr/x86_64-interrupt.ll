; RUN: llc -mtriple=x86_64-linux-gnu -mattr=+avx512f %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; An interrupt handler saves whatever it writes, mask registers included.

define x86_intrcc void @f(i8* byval(i8) %frame) nounwind {
  call void asm sideeffect "", "~{rax},~{r11},~{zmm20},~{k3}"()
  ret void
}
