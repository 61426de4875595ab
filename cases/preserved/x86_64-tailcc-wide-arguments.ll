; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; A tail call makes room for 72 bytes of arguments and its target pops 56.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer rsp, llc 18..19
define tailcc i64 @sink(i64 %a, i64, i64, i64, i256, i256, i64 %z) nounwind noinline {
  ret i64 %z
}
define tailcc i64 @source(i64 %k) nounwind noinline {
  %r = tail call tailcc i64 @sink(i64 %k, i64 2, i64 3, i64 4, i256 5, i256 6, i64 %k)
  ret i64 %r
}
