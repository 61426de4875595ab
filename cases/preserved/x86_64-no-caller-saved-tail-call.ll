; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The function promises more than the target of its tail call keeps.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound tail-call-clobbers rax, function careful, llc 14..19
; regdiff-expect: exec unsound callee-saved rcx, function careful, llc 14..19
define void @plain() nounwind {
  %v = call i64 asm sideeffect "mov $$7, $0", "={rcx}"()
  ret void
}
define void @careful() nounwind "no_caller_saved_registers" {
  tail call void @plain()
  ret void
}
