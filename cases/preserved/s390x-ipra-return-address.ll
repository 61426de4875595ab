; RUN: llc -mtriple=s390x-linux-gnu -O2 -enable-ipra %s -o -
; A function that skips its saves and makes a call still has to keep its return address.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare i32 @outside(i32)
define internal i32 @relay(i32 %v) noinline norecurse nounwind {
  %r = call i32 @outside(i32 %v)
  %s = xor i32 %r, 85
  ret i32 %s
}
define i32 @entry(i32 %v) nounwind {
  %r = call i32 @relay(i32 %v)
  %s = add i32 %r, 9
  ret i32 %s
}
