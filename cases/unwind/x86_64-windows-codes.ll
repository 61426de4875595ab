; RUN: llc -mtriple=x86_64-windows-msvc -O2 %s -o -
; Correct code: Windows has unwind codes in place of a DWARF table.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-exercises: unwind
declare void @use(i8*)
define void @f() uwtable {
  %p = alloca i8
  call void @use(i8* %p)
  ret void
}
