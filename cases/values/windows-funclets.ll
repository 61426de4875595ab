; RUN: llc -mtriple=x86_64-pc-windows-msvc -O2 %s -o -
; RUN: llc -mtriple=x86_64-pc-windows-msvc -O0 %s -o -
; RUN: llc -mtriple=aarch64-pc-windows-msvc -O2 %s -o -
; RUN: llc -mtriple=aarch64-pc-windows-msvc -O0 %s -o -
; Values reach handlers, cleanups and continuations through the parent's frame, also where that is realigned or has an `alloca`.
; regdiff-checks: values, preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: values
@int = external global i8
declare i32 @__CxxFrameHandler3(...)
declare i32 @__C_specific_handler(...)
declare double @step(double)
declare void @use(i32*)
declare void @many(i32, i32, i32, i32, i32, i32, i32, i32, i32, i32)

define double @nested(double %x, i32 %n) personality i32 (...)* @__CxxFrameHandler3 {
entry:
  %caught = alloca i32
  %local = alloca i32
  %y = invoke double @step(double %x) to label %done unwind label %cleanup
cleanup:
  %c = cleanuppad within none []
  call void @use(i32* %local) [ "funclet"(token %c) ]
  cleanupret from %c unwind label %outer
outer:
  %s = catchswitch within none [label %number, label %anything] unwind to caller
number:
  %p = catchpad within %s [i8* @int, i32 0, i32* %caught]
  %e = load i32, i32* %caught
  invoke void @many(i32 %e, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 %n, i32 %e) [ "funclet"(token %p) ] to label %resumed unwind label %inner
inner:
  %t = catchswitch within %p [label %again] unwind to caller
again:
  %q = catchpad within %t [i8* null, i32 64, i8* null]
  catchret from %q to label %resumed
resumed:
  %z = call double @step(double %x) [ "funclet"(token %p) ]
  %w = call double @step(double %z) [ "funclet"(token %p) ]
  %sum = fadd double %z, %w
  catchret from %p to label %done
anything:
  %r = catchpad within %s [i8* null, i32 64, i8* null]
  catchret from %r to label %done
done:
  %result = phi double [%y, %entry], [%sum, %resumed], [%x, %anything]
  %last = call double @step(double %result)
  %total = fmul double %last, %x
  ret double %total
}

define i32 @aligned(i32 %n) personality i32 (...)* @__CxxFrameHandler3 {
  %wide = alloca i32, align 64
  %array = alloca i32, i32 %n
  invoke void @use(i32* %array) to label %done unwind label %switch
switch:
  %s = catchswitch within none [label %handler] unwind to caller
handler:
  %p = catchpad within %s [i8* null, i32 64, i8* null]
  store i32 %n, i32* %array
  call void @use(i32* %wide) [ "funclet"(token %p) ]
  catchret from %p to label %done
done:
  call void @use(i32* %array)
  %value = load i32, i32* %wide
  ret i32 %value
}

define i32 @structured(i32* %pointer, i32 %n) personality i32 (...)* @__C_specific_handler {
  invoke void @use(i32* %pointer) to label %done unwind label %finally
finally:
  %c = cleanuppad within none []
  invoke void @use(i32* %pointer) [ "funclet"(token %c) ] to label %onward unwind label %switch
onward:
  cleanupret from %c unwind label %switch
switch:
  %s = catchswitch within none [label %except] unwind to caller
except:
  %p = catchpad within %s [i8* null]
  catchret from %p to label %failed
failed:
  ret i32 %n
done:
  ret i32 0
}
