; RUN: llc -mtriple=aarch64-pc-windows-msvc -O2 %s -o -
; A frame that is large enough for `__chkstk` is not realigned afterwards.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound object-alignment sp, llc 14
declare void @use(i8*)
define void @f() nounwind {
  %a = alloca i8, i32 8000, align 64
  call void @use(i8* %a)
  ret void
}
