; The caller pushes 32 bytes with their padding, the callee pops 20, and nobody releases the rest.
; RUN: llc -mtriple=i686-linux-gnu -mattr=+sse2 -O2 %s -o -
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer esp, llc 21..
; regdiff-expect: preserved unsound callee-saved esi, llc 21..
define i32 @caller(i32 %kept) {
  %unused = call x86_stdcallcc i32 @callee(i128 1, i32 %kept)
  ret i32 %kept
}

define x86_stdcallcc i32 @callee(i128 %wide, i32 %narrow) {
  ret i32 0
}
