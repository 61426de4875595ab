; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+v %s -o -
; regdiff-requires: llc 19..
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; Until LLVM 22, a write of one vector register saves the largest group around it.

define riscv_vector_cc void @one() nounwind {
  call void asm sideeffect "", "~{v5}"()
  ret void
}

define riscv_vector_cc void @pair() nounwind {
  call void asm sideeffect "", "~{v26},~{v27}"()
  ret void
}
