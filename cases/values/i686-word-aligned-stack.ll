; RUN: llc -mtriple=i686-unknown-none -O2 %s -o -
; Correct. Without an operating system, a call below a dynamic `alloca` aligns the stack only to a word.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-exercises: values
declare void @use(i8*)

define void @grow(i32 %bytes) nounwind {
  %room = alloca i8, i32 %bytes
  call void @use(i8* %room)
  ret void
}
