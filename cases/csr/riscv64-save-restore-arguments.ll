; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+save-restore %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1
;
; Before LLVM 19, the save of ra has the frame index of the first stack argument, and is printed there.

declare void @plain()

define i64 @f([8 x i64] %in_registers, i64 %on_stack) nounwind {
  %sum = add i64 %on_stack, 1
  store volatile i64 %sum, i64* null
  call void @plain()
  ret i64 0
}
