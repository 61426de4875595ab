; FileCheck pins the text. regdiff takes its flags from the same llc line, and judges the registers.
; RUN: llc -mtriple=x86_64-linux-gnu %s -o - | FileCheck %s
; RUN: regdiff check %s --deny unsupported

; CHECK: pushq %rbx
define void @saves() {
  call void asm sideeffect "", "~{rbx}"()
  ret void
}
