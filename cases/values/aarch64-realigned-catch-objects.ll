; RUN: llc -mtriple=aarch64-pc-windows-msvc -O2 %s -o -
; Up to llc 20 the catch objects move with the realigned frame, and the runtime writes them elsewhere. From llc 21 they lie
; above the saves. The spill of %n then fills a gap beside them, but is addressed from the realigned base, and may hit a save.
; The first is https://github.com/llvm/llvm-project/issues/146973
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unproved
@type = external global i8
declare i32 @__CxxFrameHandler3(...)
declare void @use(i64*)

define i32 @f(i32 %n) personality i32 (...)* @__CxxFrameHandler3 {
  %wide = alloca i64, align 64
  %one = alloca i64
  %two = alloca i64
  %three = alloca i64
  %four = alloca i64
  invoke void @use(i64* %wide) to label %done unwind label %switch
switch:
  %s = catchswitch within none [label %first, label %second, label %third, label %fourth] unwind to caller
first:
  %p = catchpad within %s [i8* @type, i32 0, i64* %one]
  call void @use(i64* %one) [ "funclet"(token %p) ]
  catchret from %p to label %done
second:
  %q = catchpad within %s [i8* @type, i32 0, i64* %two]
  catchret from %q to label %done
third:
  %r = catchpad within %s [i8* @type, i32 0, i64* %three]
  catchret from %r to label %done
fourth:
  %t = catchpad within %s [i8* @type, i32 0, i64* %four]
  catchret from %t to label %done
done:
  ret i32 %n
}
