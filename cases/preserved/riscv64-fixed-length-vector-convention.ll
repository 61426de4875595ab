; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+v -O2 %s -o -
; The psABI gives riscv_vls_cc the preserved registers of riscv_vector_cc.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 21..
; regdiff-expect: preserved unsound callee-saved v1, function f, llc 21..
define riscv_vls_cc(128) void @f() nounwind {
  call void asm sideeffect "", "~{v1}"()
  ret void
}
