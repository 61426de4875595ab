; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The outlined code ends in a jump to a callee that pops its arguments.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
define i16 @f_1(i16 %v5) minsize {
  call swifttailcc void @f_2(i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1)
  call swifttailcc void @f_2(i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1)
  ret i16 %v5
}
declare swifttailcc void @f_2(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64)
