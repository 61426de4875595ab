; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 %s -o -
; Correct. Nothing flags the realignment as part of the prologue, and the `alloca` keeps the alignment.
; regdiff-checks: values
; regdiff-requires: llc 14..
declare void @use(i8*, i8*)
define void @f(i32 %n) nounwind {
  %local = alloca i8, i32 96, align 64
  %more = alloca i8, i32 %n
  call void @use(i8* %local, i8* %more)
  ret void
}
