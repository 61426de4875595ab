; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The caller finds its locals through x19, which the callee need not keep.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 19..
; regdiff-expect: preserved unsound frame-pointer x19, function framed
declare preserve_nonecc void @outside()
define void @framed(i64 %n) nounwind {
  %aligned = alloca i8, align 128
  %dynamic = alloca i8, i64 %n
  store volatile i8 0, i8* %dynamic
  call preserve_nonecc void @outside()
  store volatile i8 0, i8* %aligned
  ret void
}
