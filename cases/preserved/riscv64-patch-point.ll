; RUN: llc -mtriple=riscv64-linux-gnu -O2 %s -o -
; The patch point becomes a `jalr ra`, and the function does not save its return address.
; regdiff-checks: preserved, unwind
; regdiff-requires: llc 19..
; regdiff-expect: preserved unsound return-address x1
; regdiff-expect: unwind unsound return-address-rule x1
declare void @llvm.experimental.patchpoint.void(i64, i32, ptr, i32, ...)
define void @f() {
  call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 1, i32 28, ptr inttoptr (i64 4096 to ptr), i32 0)
  ret void
}
