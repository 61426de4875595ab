; RUN: llc -mtriple=x86_64-apple-macosx -O0 %s -o -
; The stack's padding is popped into rcx, which the convention preserves.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved rcx, function accessor, llc 14..21
declare cxx_fast_tlscc i64 @inner()
define cxx_fast_tlscc i64 @accessor() {
  %address = call cxx_fast_tlscc i64 @inner()
  ret i64 %address
}
