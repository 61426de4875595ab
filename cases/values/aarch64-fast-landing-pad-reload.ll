; RUN: llc -mtriple=aarch64-linux-gnu -O0 %s -o -
; The landing pad returns the exception pointer, since the value is not reloaded into a register that comes in live.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value x0
declare i32 @__gxx_personality_v0(...)
declare void @throws()

define i64 @f(i64* %from) personality i32 (...)* @__gxx_personality_v0 {
  %value = load volatile i64, i64* %from
  invoke void @throws() to label %done unwind label %pad
pad:
  %exception = landingpad { i8*, i32 } cleanup
  ret i64 %value
done:
  ret i64 %value
}
