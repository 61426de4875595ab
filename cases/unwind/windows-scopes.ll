; RUN: llc -mtriple=x86_64-pc-windows-msvc -O2 %s -o -
; RUN: llc -mtriple=aarch64-pc-windows-msvc -O2 %s -o -
; Correct code: a `__finally` inside an `__except`. The scope table lists both for the call, the inner one first.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-exercises: unwind

declare void @risky()
declare void @tidy() nounwind
declare i32 @filter(i8*, i8*)
declare i32 @__C_specific_handler(...)

define void @guarded() uwtable personality i32 (...)* @__C_specific_handler {
  invoke void @risky() to label %out unwind label %finally
finally:
  %pad = cleanuppad within none []
  call void @tidy() [ "funclet"(token %pad) ]
  cleanupret from %pad unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %except] unwind to caller
except:
  %caught = catchpad within %switch [i8* bitcast (i32 (i8*, i8*)* @filter to i8*)]
  catchret from %caught to label %out
out:
  ret void
}
