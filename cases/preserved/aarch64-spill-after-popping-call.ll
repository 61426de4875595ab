; RUN: llc -mtriple=aarch64-pc-windows-msvc -O0 %s -o -
; The result is spilt before the stack that the callee popped is put back, and lands on a save.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved d8, function caller, llc 14..16
declare swifttailcc i64 @popping(i64, i128, i64, i64, i64, i64, i64)
@out = external global i64
define void @caller(i64 %a, i64 %b, i64 %c, i64 %d) nounwind {
  %r = call swifttailcc i64 @popping(i64 %b, i128 1, i64 %c, i64 1, i64 %d, i64 %a, i64 %a)
  call void asm sideeffect "", "~{d8},~{d9},~{x0}"()
  store i64 %r, i64* @out
  ret void
}
