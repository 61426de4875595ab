; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; Correct code. The pseudo-instruction for a call and its `bti` has the arguments as explicit operands.
; regdiff-checks: values
; regdiff-requires: llc 16..
; regdiff-exercises: values

declare i32 @setjmp(i8*) returns_twice

define void @mark(i8* %buffer) "branch-target-enforcement"="true" {
  call i32 @setjmp(i8* %buffer) returns_twice
  ret void
}
