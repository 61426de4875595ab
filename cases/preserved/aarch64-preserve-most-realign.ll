; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The prologue realigns the stack through x9, which the convention preserves.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved x9, function aligned
; regdiff-expect: exec unsound callee-saved x9, function aligned
define preserve_mostcc void @aligned() nounwind {
  %p = alloca i8, align 128
  store volatile i8 0, i8* %p
  ret void
}
