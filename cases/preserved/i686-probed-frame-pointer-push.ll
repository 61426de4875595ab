; RUN: llc -mtriple=i686-linux-gnu -O0 -enable-ipra -relocation-model=pic %s -o -
; ebp is pushed around the call, and the release of the padding becomes a probe that is never expanded.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer esp, llc 20..
; regdiff-expect: preserved unsound callee-saved ebp ebx edi, llc 20..
define i32 @f_0() "probe-stack"="inline-asm" "frame-pointer"="non-leaf" {
  call void @f_1()
  call void asm sideeffect "", "~{edi}"()
  ret i32 0
}
define void @f_1() "frame-pointer"="non-leaf" {
  call void @f_2()
  ret void
}
declare void @f_2()
