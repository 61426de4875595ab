; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The function promises more than the target of its tail call keeps.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound tail-call-clobbers rax rcx rdi rdx rsi r8 r9 r10 r11 xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7 xmm8 xmm9 xmm10 xmm11 xmm12 xmm13 xmm14 xmm15, function careful, llc 14..19
; regdiff-expect: exec unsound callee-saved rcx, function careful, llc 14..19
define void @plain() nounwind {
  %v = call i64 asm sideeffect "mov $$7, $0", "={rcx}"()
  ret void
}
define void @careful() nounwind "no_caller_saved_registers" {
  tail call void @plain()
  ret void
}
