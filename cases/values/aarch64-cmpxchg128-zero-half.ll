; RUN: llc -mtriple=aarch64-linux-gnu -O1 %s -o -
; The unused half of the result is given xzr, so the loop compares zero in its place and writes zero back when the
; compare fails.
; The cause is that of https://github.com/swiftlang/llvm-project/issues/3917
; regdiff-checks: values, preserved, callmask, unwind
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value xzr, llc 14, pass aarch64-expand-pseudo
; regdiff-exercises: values

define void @replace(i128* %cell, i128 %old, i128 %new) nounwind {
  %pair = cmpxchg i128* %cell, i128 %old, i128 %new monotonic monotonic
  ret void
}
