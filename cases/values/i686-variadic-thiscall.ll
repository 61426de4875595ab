; RUN: llc -mtriple=i686-pc-windows-msvc -O2 %s -o -
; Correct. A thiscall callee pops its arguments even if they are declared as variable.
; regdiff-checks: values, preserved
; regdiff-requires: llc 14..
; regdiff-exercises: values
declare x86_thiscallcc void @forward(i8*, ...)

define i32 @caller(i8* %object, i32 %kept) nounwind {
  call x86_thiscallcc void (i8*, ...) @forward(i8* %object, i32 7)
  ret i32 %kept
}
