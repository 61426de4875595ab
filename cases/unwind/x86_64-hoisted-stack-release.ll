; RUN: llc -mtriple=x86_64-linux-gnu -O2 < %s
; `addq $8, %rsp` is hoisted above the branch without its directive. At the `cmpq` and `ja` the table says
; rsp+32 where it is rsp+24. Wrong only between calls: profilers and debuggers.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind inexact frame-address rsp

declare void @refresh()
declare i32 @on_small(i8*)
declare i32 @on_large(i8*)

define i32 @route(i8* %item, i64 %size) uwtable {
  call void @refresh()
  %small = icmp ult i64 %size, 64
  br i1 %small, label %lo, label %hi
lo:
  %a = tail call i32 @on_small(i8* %item)
  ret i32 %a
hi:
  %b = tail call i32 @on_large(i8* %item)
  ret i32 %b
}
