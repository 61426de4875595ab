; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sve -O2 %s -o -
; Correct code, with a signed return address and a CFA that is an expression.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-exercises: unwind
declare void @use(<vscale x 4 x i32>*)
define void @f() uwtable minsize "sign-return-address"="all" {
  %p = alloca <vscale x 4 x i32>, i32 2
  call void @use(<vscale x 4 x i32>* %p)
  ret void
}
