; RUN: llc -mtriple=thumbv7-pc-windows-msvc -O1 %s -o -
; With minsize, the push of the frame record takes in two more registers as padding, which the epilogue has to release.
; regdiff-checks: preserved
; regdiff-requires: llc 15..
; regdiff-expect: preserved unsound stack-pointer sp, llc 15..19
; regdiff-expect: preserved unsound callee-saved, llc 15..19
@g = external global ptr
define void @f(i8 %size) "frame-pointer"="non-leaf" minsize optsize {
  %p = alloca i8, i8 %size
  store volatile ptr %p, ptr @g
  ret void
}
