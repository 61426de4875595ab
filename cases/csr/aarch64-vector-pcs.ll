; RUN: llc -mtriple=aarch64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=19
;
; The vector convention saves q8 to q23 around a plain call, which keeps only d8 to d15.

declare void @plain()

declare aarch64_vector_pcs void @special()

define aarch64_vector_pcs void @keeps() nounwind {
  call void @plain()
  ret void
}

define void @calls() nounwind {
  call aarch64_vector_pcs void @special()
  ret void
}
