; RUN: llc -mtriple=thumbv7-apple-ios9 -O2 %s -o -
; Correct code: the call that may throw lists the frame pointer as a def, and the epilogue restores sp from it.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
declare void @use(i8*)
declare i32 @__gxx_personality_sj0(...)
define void @f() personality i32 (...)* @__gxx_personality_sj0 {
  %a = alloca i8, align 64
  invoke void @use(i8* %a) to label %done unwind label %caught
caught:
  %e = landingpad { i8*, i32 } cleanup
  call void @use(i8* %a)
  br label %done
done:
  ret void
}
