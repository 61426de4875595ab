; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+v %s -o -
; regdiff-requires: llc 19..
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=2
;
; riscv_vector_cc keeps v1 to v7 and v24 to v31, saved in groups.

declare void @plain()

declare riscv_vector_cc void @special()

define riscv_vector_cc void @keeps() nounwind {
  call void @plain()
  ret void
}

define void @calls() nounwind {
  call riscv_vector_cc void @special()
  ret void
}
