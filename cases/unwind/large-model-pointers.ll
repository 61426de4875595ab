; RUN: llc -mtriple=x86_64-linux-gnu -O2 -code-model=large -relocation-model=pic %s -o -
; RUN: llc -mtriple=x86_64-linux-gnu -O2 -code-model=large %s -o -
; RUN: llc -mtriple=aarch64-linux-gnu -O2 -code-model=large %s -o -
; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 -code-model=large %s -o -
; RUN: llc -mtriple=s390x-linux-gnu -O2 -code-model=large -relocation-model=pic %s -o -
; Correct code, whose tables have pointers of 8 bytes.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-exercises: unwind

@kind = external constant i8
declare void @risky()
declare i32 @__gxx_personality_v0(...)

define void @guarded() personality i32 (...)* @__gxx_personality_v0 {
  invoke void @risky() to label %out unwind label %pad
pad:
  %caught = landingpad { i8*, i32 } catch i8* @kind
  br label %out
out:
  ret void
}
