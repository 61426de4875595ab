; RUN: llc -mtriple=s390x-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=4
;
; A landing pad receives its exception in r6 and r7, which are callee-saved.

declare void @thrower()
declare i32 @__gxx_personality_v0(...)

define void @f() personality i32 (...)* @__gxx_personality_v0 {
  invoke void @thrower() to label %done unwind label %pad
pad:
  %exception = landingpad { i8*, i32 } cleanup
  br label %done
done:
  ret void
}
