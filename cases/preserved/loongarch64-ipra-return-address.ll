; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+d -O2 -enable-ipra %s -o -
; A local, non-recursive function that makes a call still has to keep its own return address.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 16..
; regdiff-expect: preserved unsound return-address r1, function relay
; regdiff-expect: exec unsound return-address r1, function relay
; regdiff-expect: exec unsupported, function entry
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
