; RUN: llc -mtriple=i686-linux-gnu -O0 %s -o -
; The callee pops the address of its result, and no directive says so before a `sub` puts the word back.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind inexact frame-address esp
declare void @make(i64* sret(i64))
define void @f(i64* %out) uwtable {
  call void @make(i64* sret(i64) %out)
  ret void
}
