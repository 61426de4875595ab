; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; Correct. The pushes make part of the room for the arguments, below a dynamic `alloca`.
; regdiff-checks: values
; regdiff-requires: llc 14..
declare void @use(i8*)
define void @f(i32 %n) nounwind {
  %more = alloca i8, i32 %n
  call void @use(i8* %more)
  ret void
}
