; RUN: llc -mtriple=aarch64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: clobber_sets=1
;
; A landing pad clobbers what the unwinder does not restore, whatever the call keeps.

@table = global void ()* @f

declare aarch64_vector_pcs void @thrower()
declare i32 @__gxx_personality_v0(...)

define void @f() personality i32 (...)* @__gxx_personality_v0 {
  invoke aarch64_vector_pcs void @thrower() to label %done unwind label %pad
pad:
  %exception = landingpad { i8*, i32 } cleanup
  br label %done
done:
  ret void
}
