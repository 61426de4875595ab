; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The target of the tail call keeps less than the caller promises.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound tail-call-clobbers r12 r13 r14 r15, function careful
; regdiff-expect: exec unsound callee-saved r12, function careful
define void @reckless() nounwind "no_callee_saved_registers" {
  %v = call i64 asm sideeffect "mov $$7, $0", "={r12}"()
  ret void
}
define void @careful() nounwind {
  tail call void @reckless()
  ret void
}
