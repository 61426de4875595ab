; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=s390x-linux-gnu -O2 %s -o -
; Correct. The prologue probes in a loop, in a realigned frame and in one with an `alloca` that probes too.
; regdiff-checks: values
; regdiff-requires: llc 14..
declare void @use(i8*, i8*)
define void @realigned() nounwind "probe-stack"="inline-asm" {
  %local = alloca i8, i32 70000, align 512
  call void @use(i8* %local, i8* null)
  ret void
}
define void @dynamic(i32 %n) nounwind "probe-stack"="inline-asm" {
  %local = alloca i8, i32 70000
  %more = alloca i8, i32 %n
  call void @use(i8* %local, i8* %more)
  ret void
}
