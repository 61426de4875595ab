; RUN: llc -mtriple=aarch64-pc-windows-msvc -O2 %s -o -
; The address of the continuation is built in x0 before the block's first instruction, if only the epilogue follows
; that. Here it is the spill of w0, so the function returns a part of the address.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value w0
declare i32 @__CxxFrameHandler3(...)
declare void @throws()
declare i32 @one()
declare i32 @other()

define i32 @f(i1 %which) minsize optsize personality i32 (...)* @__CxxFrameHandler3 {
entry:
  invoke void @throws() to label %done unwind label %switch
switch:
  %s = catchswitch within none [label %handler] unwind to caller
handler:
  %p = catchpad within %s [i8* null, i32 64, i8* null]
  br i1 %which, label %left, label %right
left:
  %a = call i32 @one() [ "funclet"(token %p) ]
  br label %join
right:
  %b = call i32 @other() [ "funclet"(token %p) ]
  br label %join
join:
  %c = phi i32 [%a, %left], [%b, %right]
  catchret from %p to label %done
done:
  %result = phi i32 [0, %entry], [%c, %join]
  ret i32 %result
}
