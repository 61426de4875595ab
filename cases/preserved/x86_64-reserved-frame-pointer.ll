; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; With frame-pointer=reserved, the frame pointer holds no other value at a call.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 19..
; regdiff-expect: preserved unsound frame-chain rbp, function mix, llc 19..20
declare i32 @sample()
define i32 @mix(i32 %a, i32 %b) nounwind "frame-pointer"="reserved" {
  %r = call i32 @sample()
  %s = xor i32 %r, %a
  %t = mul i32 %s, %b
  ret i32 %t
}
