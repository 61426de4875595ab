; RUN: llc -mtriple=riscv32-linux-gnu -mattr=+m -O1 %s -o -
; Correct. The stores of the vectors' parts all name offset 0 of their objects, and in a
; realigned frame only such accesses show where the objects lie.
; regdiff-checks: values
; regdiff-requires: llc 15..
; regdiff-exercises: values
declare void @take(<4 x i32>, <4 x i32>)
declare void @keep(ptr)

define void @parts(i32 %a) {
  %local = alloca i8, i32 64, align 32
  %first = insertelement <4 x i32> undef, i32 %a, i32 0
  %all = shufflevector <4 x i32> %first, <4 x i32> undef, <4 x i32> zeroinitializer
  call void @take(<4 x i32> %all, <4 x i32> %all)
  call void @keep(ptr %local)
  ret void
}
