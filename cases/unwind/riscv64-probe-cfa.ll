; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+m -O2 < %s
; llc 20 says CFA = sp+4128 at `call fill`, where it is sp+6160. Wrong at a call, so exceptions break. (14 to
; 19 ignore the probe attribute.)
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound frame-address x2, llc 20
; regdiff-expect: unwind inexact frame-address x2, llc 21..

declare void @fill(i8*)

define void @page_buffer() uwtable "probe-stack"="inline-asm" {
  %buf = alloca i8, i32 6144, align 8
  call void @fill(i8* %buf)
  ret void
}
