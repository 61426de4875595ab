; RUN: llc -mtriple=x86_64-linux-gnu -O2 -split-machine-functions -mfs-psi-cutoff=0 -mfs-count-threshold=10 %s -o -
; An empty block starts the cold section, so the landing pad gets no nop, and its offset of 0 reads as "no landing pad".
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound landing-pad, llc ..21

declare void @risky()
declare void @tidy()
declare i32 @__gxx_personality_v0(...)

define void @guarded(i1 %doomed) personality i32 (...)* @__gxx_personality_v0 !prof !0 {
  br i1 %doomed, label %never, label %try
never:
  unreachable
try:
  invoke void @risky() to label %out unwind label %pad
pad:
  %caught = landingpad { i8*, i32 } cleanup
  call void @tidy()
  resume { i8*, i32 } %caught
out:
  ret void
}

!0 = !{!"function_entry_count", i64 1000}
