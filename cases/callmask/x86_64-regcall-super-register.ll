; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The low half of %whole is the eighth argument (r12d); all 64 bits are needed after the call.
; regdiff-checks: preserved, callmask
; regdiff-expect: callmask unsound malformed-mask r12, function hold
declare x86_regcallcc void @wide(i32, i32, i32, i32, i32, i32, i32, i32)
define i64 @hold(i64 %whole) nounwind {
  %low = trunc i64 %whole to i32
  call x86_regcallcc void @wide(i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 %low)
  ret i64 %whole
}
