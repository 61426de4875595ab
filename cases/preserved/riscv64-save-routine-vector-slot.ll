; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+v,+save-restore -O2 %s -o -
; The slots of the vectors lie 16 bytes too high, so v1 is saved over the ra that the save routine stored.
; regdiff-checks: preserved
; regdiff-requires: llc 19..
; regdiff-expect: preserved unsound return-address x1, llc 20..
declare void @callee()
define riscv_vector_cc void @f() nounwind {
  call void @callee()
  ret void
}
