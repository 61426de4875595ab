; RUN: llc -mtriple=i386-linux-gnu -mattr=+avx512bw %s -o -
; regdiff-checks: csr
; regdiff-exercises: changed_lists saved_registers=1
;
; A 64-bit mask takes two registers or none, so the third leaves esi on the list.

define x86_regcallcc void @f(<64 x i1>, <64 x i1>, <64 x i1>) nounwind {
  call void asm sideeffect "", "~{esi},~{edi}"()
  ret void
}
