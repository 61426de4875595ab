; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; With probes and an alignment of a page, the pushes and the realignment of this prologue are never reached.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer rsp
declare void @use(i8*, i8*)
define void @f() nounwind "probe-stack"="inline-asm" {
  %a = alloca i8, i32 20000, align 4096
  br label %next
next:
  %p = alloca i8, i32 64
  call void @use(i8* %a, i8* %p)
  ret void
}
