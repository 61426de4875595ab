; RUN: llc -mtriple=thumbv7-apple-ios9 -O2 %s -o -
; The convention preserves r1, and its saves are copied back only before a return.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved r1, function first
@out = external global i32
declare cxx_fast_tlscc i32 @next()
define cxx_fast_tlscc i32 @first(i32 %x) nounwind {
  store i32 %x, i32* @out
  %r = tail call cxx_fast_tlscc i32 @next()
  ret i32 %r
}
