; RUN: llc -mtriple=x86_64-linux-gnu -O2 -exception-model=sjlj %s -o -
; Correct. The call lists rbp as a dead def, and keeps it all the same.
; regdiff-checks: values
; regdiff-requires: llc 14..
declare i32 @__gxx_personality_sj0(...)
declare void @attempt()
define void @f() "frame-pointer"="all" personality i32 (...)* @__gxx_personality_sj0 {
  invoke void @attempt() to label %done unwind label %pad
pad:
  %caught = landingpad { i8*, i32 } cleanup
  br label %done
done:
  ret void
}
