; RUN: llc -mtriple=x86_64-unknown-uefi -O2 %s -o -
; Correct code: UEFI has Windows' unwind codes, and no DWARF table.
; regdiff-checks: preserved, unwind
; regdiff-requires: llc 22..
; regdiff-exercises: unwind
declare i32 @g(i32)
define i32 @f(i32 %a) uwtable {
  %r = call i32 @g(i32 %a)
  %s = add i32 %r, %a
  ret i32 %s
}
