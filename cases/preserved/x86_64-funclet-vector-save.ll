; RUN: llc -mtriple=x86_64-pc-windows-msvc -O2 %s -o -
; A funclet saves xmm6 at the size of its outgoing arguments rounded down to 16, so the last of 11 arguments overwrites it.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved xmm6
declare i32 @__CxxFrameHandler3(...)
declare void @throws()
declare double @make()
declare void @take(double)
declare void @many(i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32)

define void @f() personality i32 (...)* @__CxxFrameHandler3 {
  invoke void @throws() to label %done unwind label %switch
switch:
  %s = catchswitch within none [label %handler] unwind to caller
handler:
  %p = catchpad within %s [i8* null, i32 64, i8* null]
  %x = call double @make() [ "funclet"(token %p) ]
  call void @many(i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11) [ "funclet"(token %p) ]
  call void @take(double %x) [ "funclet"(token %p) ]
  catchret from %p to label %done
done:
  ret void
}
