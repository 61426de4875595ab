; llc 20 to 22 push rbp and rax around the assembly and do not adjust its operand, so `movl $5, (%rsp)` misses
; the local by 16 bytes. (14 to 19 do not save rbp, and then restore rsp from it.)
; RUN: llc -mtriple=x86_64-linux-gnu -O2 < %s
; regdiff-checks: values
; regdiff-requires: llc 20..
; regdiff-expect: values unsound lost-value, llc 20..

define i32 @aligned_local() uwtable {
  %s = alloca i32, align 64
  call void asm sideeffect "xorl %ebp, %ebp; movl $$5, $0", "=*m,~{rbp},~{flags}"(i32* elementtype(i32) %s)
  %v = load i32, i32* %s
  ret i32 %v
}
