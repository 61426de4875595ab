; RUN: llc -mtriple=x86_64-unknown-none -O2 %s -o -
; A handler with an error code counts the word that it pushes twice, and calls with rsp 8 bytes off.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-alignment rsp, llc 14..22
declare void @note(i64*)
define x86_intrcc void @fault(i8* byval(i8) %frame, i64 %code) nounwind {
  %local = alloca i64
  call void @note(i64* %local)
  ret void
}
