; RUN: llc -mtriple=x86_64-pc-windows-msvc -O2 %s -o -
; The size of the frame goes to the probe in rax, which the convention preserves.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved rax, function large
define preserve_mostcc void @large() nounwind {
  %p = alloca i8, i32 70000
  store volatile i8 0, i8* %p
  ret void
}
