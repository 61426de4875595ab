; RUN: llc -mtriple=s390x-linux-gnu -O2 %s -o -
; Correct code. From llc 23, the canary is copied and compared by pseudo-instructions that a late pass expands.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-exercises: values

declare void @fill(i32*)

define i32 @guarded() nounwind sspreq {
  %local = alloca i32
  call void @fill(i32* %local)
  %value = load i32, i32* %local
  ret i32 %value
}
