; RUN: llc -mtriple=x86_64-pc-windows-msvc -O2 %s -o -
; RUN: llc -mtriple=aarch64-pc-windows-msvc -O2 %s -o -
; The parent has an `alloca`, so the outer handler lowers its stack pointer around each call. The inner one resumes it
; between the two moves, and its epilogue adds a constant.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer
declare i32 @__CxxFrameHandler3(...)
declare void @use(i8*)
declare void @many(i64, i64, i64, i64, i64, i64, i64, i64, i64)

define void @f(i64 %n) personality i32 (...)* @__CxxFrameHandler3 {
  %array = alloca i8, i64 %n
  invoke void @use(i8* %array) to label %done unwind label %switch
switch:
  %s = catchswitch within none [label %outer] unwind to caller
outer:
  %p = catchpad within %s [i8* null, i32 64, i8* null]
  invoke void @many(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9) [ "funclet"(token %p) ] to label %resumed unwind label %again
again:
  %t = catchswitch within %p [label %inner] unwind to caller
inner:
  %q = catchpad within %t [i8* null, i32 64, i8* null]
  catchret from %q to label %resumed
resumed:
  catchret from %p to label %done
done:
  ret void
}
