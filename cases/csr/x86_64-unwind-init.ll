; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=5
;
; llvm.eh.unwind.init saves the whole list, written or not.

declare void @llvm.eh.unwind.init()

define void @f() nounwind {
  call void @llvm.eh.unwind.init()
  ret void
}
