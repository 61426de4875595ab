; RUN: llc -mtriple=riscv64-linux-gnu -target-abi=lp64d %s -o -
; RUN: llc -mtriple=riscv64-linux-gnu -target-abi=lp64f %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: csr
; regdiff-exercises: call_masks=1
;
; The call has the mask of the ABI that is named, although the function has no floating-point registers.
declare void @callee()

define void @f() {
  call void @callee()
  ret void
}
