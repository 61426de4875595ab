; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+v -O2 -frame-pointer=all < %s
; llc 14 lowers sp by 16 for the call and raises it only on the normal path. From the landing pad, `ld ra,
; 24(sp)` and the other restores read 16 bytes too low.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer x2, llc 14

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
