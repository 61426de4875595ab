; RUN: llc -mtriple=aarch64-linux-gnu -O0 %s -o -
; The value is reloaded before the stack that the callee popped is put back, and so from another slot.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-object sp
declare i64 @make() nounwind
declare tailcc void @popping(i64, i64, i64, i64, i64, i64, i64, i64, i64) nounwind

define i64 @caller() nounwind {
  %value = call i64 @make()
  call tailcc void @popping(i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1)
  ret i64 %value
}
