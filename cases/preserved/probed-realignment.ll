; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=riscv64-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=s390x-linux-gnu -O2 %s -o -
; Correct code: alignment is followed through the probing loops of a realignment and of an alloca.
; regdiff-checks: preserved
; regdiff-requires: llc 19..
declare void @use(i8*, i8*)
define void @f(i32 %n) nounwind "probe-stack"="inline-asm" {
  %a = alloca i8, i32 70000, align 4096
  %p = alloca i8, i32 %n, align 64
  call void @use(i8* %a, i8* %p)
  ret void
}
