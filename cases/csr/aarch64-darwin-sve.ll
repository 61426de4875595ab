; RUN: llc -mtriple=arm64-apple-macosx -mattr=+sve %s -o -
; regdiff-requires: llc 20..
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; From LLVM 21, a function with an SVE argument has no compact unwind information, so its saves need no partners.

declare void @plain()

define void @scalable(<vscale x 2 x i64> %v) nounwind {
  call void @plain()
  ret void
}
