; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; Correct code. llc 14 drops the mask of the call when it puts a branch target after it.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: callmask
declare i32 @setjmp(i8*) returns_twice
define i32 @mark(i8* %buffer) "branch-target-enforcement"="true" {
  %again = call i32 @setjmp(i8* %buffer) returns_twice
  %r = add i32 %again, 1
  ret i32 %r
}
