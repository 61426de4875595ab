; RUN: llc -mtriple=x86_64-linux-gnu -mcpu=slm -O2 %s -o -
; llc 23 prints `mem:m` without the number of the address's operands, and reads it back as having one.
; The checks that give MIR to llc write that number themselves.
; regdiff-checks: reload, antidep, values, exec
; regdiff-requires: llc 15..
; regdiff-expect: reload unreadable verifier, llc 23..
define void @f() nounwind {
  %local = alloca i32
  call void asm sideeffect "movl $$5, $0", "=*m,~{rbx}"(ptr elementtype(i32) %local)
  ret void
}
