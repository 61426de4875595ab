; RUN: llc -mtriple=thumbv6-linux-gnueabi -O2 %s -o -
; A split stack's test subtracts the frame's size, which llc 14 puts into a field of eight bits.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound operands, llc 14..14
declare void @use(i32*)
define i32 @f(i32 %a) nounwind "split-stack" {
  %local = alloca i32, i32 400
  store i32 %a, i32* %local
  call void @use(i32* %local)
  ret i32 %a
}
