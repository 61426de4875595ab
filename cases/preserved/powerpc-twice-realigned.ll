; RUN: llc -mtriple=powerpc-linux-gnu -O2 < %s
; The prologue lowers r1 by 192 plus the misalignment, and the epilogue adds back only 192 (`addi 31, 31,
; 192`). r1, r30, r31 and lr are then wrong unless r1 came in 64-byte aligned.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer r1

declare i32 @checkpoint(i8*) returns_twice

define i32 @aligned_jump() {
  %buf = alloca i8, i32 96, align 64
  %r = call i32 @checkpoint(i8* %buf) returns_twice
  ret i32 %r
}
