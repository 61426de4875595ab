; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The caller finds its frame through rbp, which the callee need not keep.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound frame-pointer rbp, function framed, llc 14..19
declare void @outside() "no_callee_saved_registers"
define void @framed(i64 %n) nounwind {
  %dynamic = alloca i8, i64 %n
  store volatile i8 0, i8* %dynamic
  call void @outside()
  ret void
}
