; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The assembly says that it overwrites rbp, and the epilogue restores rsp from rbp.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer rsp, llc 14..19
define void @aligned() nounwind {
  %slot = alloca i32, align 64
  store volatile i32 5, i32* %slot, align 64
  call void asm sideeffect "xorl %ebp, %ebp", "~{rbp},~{flags}"()
  ret void
}
