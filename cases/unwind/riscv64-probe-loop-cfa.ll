; RUN: llc -mtriple=riscv64-linux-gnu -O2 %s -o -
; The offsets stated around the probing loop leave out the first adjustment, of 2032 bytes.
; regdiff-checks: unwind
; regdiff-requires: llc 20..
; regdiff-expect: unwind unsound frame-address x2
declare void @use(i8*)
define void @f() uwtable "probe-stack"="inline-asm" {
  %p = alloca i8, i32 300000
  call void @use(i8* %p)
  ret void
}
