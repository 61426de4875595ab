; At -O0 the stack pointer is saved in a local and restored from there, as clang does for such an array.
; RUN: llc -mtriple=x86_64-linux-gnu -O0 %s -o -
; RUN: llc -mtriple=aarch64-linux-gnu -O0 %s -o -
; RUN: llc -mtriple=riscv64-linux-gnu -O0 %s -o -
; regdiff-requires: llc 15..
; regdiff-checks: values
declare ptr @llvm.stacksave()
declare void @llvm.stackrestore(ptr)
declare i1 @use(ptr)

define void @f(i64 %count) {
  %saved = alloca ptr
  br label %loop
loop:
  %top = call ptr @llvm.stacksave()
  store ptr %top, ptr %saved
  %array = alloca i64, i64 %count
  %goes_on = call i1 @use(ptr %array)
  %old = load ptr, ptr %saved
  call void @llvm.stackrestore(ptr %old)
  br i1 %goes_on, label %loop, label %done
done:
  ret void
}
