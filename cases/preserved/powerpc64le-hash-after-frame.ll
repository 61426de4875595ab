; RUN: llc -mtriple=powerpc64le-linux-gnu -mcpu=pwr8 -mattr=+rop-protect -O2 %s -o -
; `hashst` comes after the frame is made and `hashchk` after it is released, so they use different slots.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound return-address lr8, llc 16..19
declare i32 @work(i32)
define i32 @outer(i32 %x) nounwind {
  %r = call i32 @work(i32 %x)
  %s = add i32 %r, 1
  ret i32 %s
}
