; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; Correct code. The arguments are pushed, and the unwinder drops them before it enters the landing pad.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @ten(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64)
declare i32 @__gxx_personality_v0(...)

define i64 @guarded(i64 %x) personality i32 (...)* @__gxx_personality_v0 {
  invoke void @ten(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 %x)
      to label %fine unwind label %caught
fine:
  ret i64 %x
caught:
  %e = landingpad { i8*, i32 } catch i8* null
  ret i64 -1
}
