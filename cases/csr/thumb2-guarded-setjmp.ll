; RUN: llc -mtriple=thumbv8.1m.main-none-eabi -mattr=+pacbti %s -o -
; regdiff-requires: llc 19..
; regdiff-checks: csr
; regdiff-exercises: call_masks=1
;
; With BTI, a call that returns twice is a pseudo that adds a landing pad. It has the mask of any call.

declare i32 @setjmp(ptr) returns_twice

define i32 @f(ptr %buffer) nounwind "branch-target-enforcement" {
  %r = call i32 @setjmp(ptr %buffer) returns_twice
  ret i32 %r
}
