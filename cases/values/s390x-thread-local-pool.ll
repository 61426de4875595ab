; llc prints the pool's entry for a thread-local variable as an address of its own, which differs in each run.
; RUN: llc -mtriple=s390x-linux-gnu -O2 %s -o -
; regdiff-requires: llc 15..
; regdiff-checks: values
@counter = dso_local thread_local global i32 0

define i32 @f() {
  %value = load i32, ptr @counter
  ret i32 %value
}
