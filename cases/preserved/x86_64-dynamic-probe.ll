; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The probe touches the slot of the saved rbp, and leaves it as it was.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @outside(i8*)
define void @probed(i64 %n) nounwind "probe-stack"="inline-asm" {
  %dynamic = alloca i8, i64 %n
  call void @outside(i8* %dynamic)
  ret void
}
