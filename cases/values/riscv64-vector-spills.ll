; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+v -O2 %s -o -
; Two groups of vector registers are spilled across a call. The function is proved on each side of the
; pass that inserts vsetvli.
; regdiff-checks: values
; regdiff-requires: llc 17..
; regdiff-exercises: values spills

declare void @outside()

define void @f(ptr %from, ptr %to) nounwind {
  %one = load volatile <vscale x 8 x i32>, ptr %from
  %other = load volatile <vscale x 8 x i32>, ptr %from
  call void @outside()
  %product = mul <vscale x 8 x i32> %one, %other
  %sum = add <vscale x 8 x i32> %product, %one
  store <vscale x 8 x i32> %sum, ptr %to
  ret void
}
