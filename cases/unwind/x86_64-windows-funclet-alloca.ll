; RUN: llc -mtriple=x86_64-pc-windows-msvc -O2 %s -o -
; The function has a dynamic `alloca`, so each call makes its own room with `sub rsp, 32`, in the handler too. A funclet's
; entry has no frame register, so at the handler's call the return address is sought 32 bytes too low.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound frame-address rsp

declare void @use(i8*)
declare void @risky()
declare i32 @__CxxFrameHandler3(...)

define void @guarded(i64 %size) uwtable personality i32 (...)* @__CxxFrameHandler3 {
  %room = alloca i8, i64 %size
  invoke void @use(i8* %room) to label %out unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %caught = catchpad within %switch [i8* null, i32 64, i8* null]
  call void @risky() [ "funclet"(token %caught) ]
  catchret from %caught to label %out
out:
  ret void
}
