; RUN: llc -mtriple=aarch64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=18
;
; The unwinder restores only d8 to d15, so a landing pad makes a vector function save q8 to q23.

declare aarch64_vector_pcs void @thrower()
declare i32 @__gxx_personality_v0(...)

define aarch64_vector_pcs void @f() personality i32 (...)* @__gxx_personality_v0 {
  invoke aarch64_vector_pcs void @thrower() to label %done unwind label %pad
pad:
  %exception = landingpad { i8*, i32 } cleanup
  br label %done
done:
  ret void
}
