; RUN: llc -mtriple=thumbv8.1m.main-none-eabi -O2 -mattr=+pacbti %s -o -
; The pseudo that calls and adds a landing pad overwrites lr like any call.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound return-address lr, function mark, llc 14..19
declare i32 @setjmp(i8*) returns_twice
define i32 @mark(i8* %buffer) nounwind "branch-target-enforcement"="true" {
  %r = call i32 @setjmp(i8* %buffer) returns_twice
  ret i32 %r
}
