; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The callee preserves rdi and rsi, but libgcc's unwinder restores only the registers of the C convention.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value
declare win64cc void @throws()
declare void @drop(i64)
declare i32 @__gxx_personality_v0(...)

define void @cleans_up(i64 %value) personality i32 (...)* @__gxx_personality_v0 {
  invoke win64cc void @throws() to label %done unwind label %pad
pad:
  %exception = landingpad { i8*, i32 } cleanup
  call void @drop(i64 %value)
  resume { i8*, i32 } %exception
done:
  ret void
}
