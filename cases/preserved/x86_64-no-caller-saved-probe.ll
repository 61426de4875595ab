; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The probing loop keeps its bound in r11, which the attribute preserves.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved r11, function large
; regdiff-expect: exec unsound callee-saved r11, function large
define void @large() nounwind "no_caller_saved_registers" "probe-stack"="inline-asm" {
  %p = alloca i8, i32 70000
  store volatile i8 0, i8* %p
  ret void
}
