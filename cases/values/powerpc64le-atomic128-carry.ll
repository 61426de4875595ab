; RUN: llc -mtriple=powerpc64le-linux-gnu -mcpu=pwr8 -O2 %s -o -
; The loop for a 128-bit atomic add writes the carry bit, which the pseudo does not declare and the add before it left
; live.
; regdiff-checks: values, preserved, callmask, unwind
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value, llc 16.., pass ppc-atomic-expand
; regdiff-exercises: values

declare { i64, i1 } @llvm.uadd.with.overflow.i64(i64, i64)

define i64 @tally(i128* %total, i64 %a, i64 %b) nounwind {
  %both = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %a, i64 %b)
  %sum = extractvalue { i64, i1 } %both, 0
  %wrapped = extractvalue { i64, i1 } %both, 1
  %wide = zext i64 %sum to i128
  %before = atomicrmw add i128* %total, i128 %wide monotonic
  %low = trunc i128 %before to i64
  %carry = zext i1 %wrapped to i64
  %result = add i64 %low, %carry
  ret i64 %result
}
