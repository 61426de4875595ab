; The function has to pop its ninth argument, and leaves through a C function that pops nothing.
; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer sp
declare i64 @plain()

define swifttailcc i64 @f(i64, i64, i64, i64, i64, i64, i64, i64, i64) {
  %result = tail call i64 @plain()
  ret i64 %result
}
