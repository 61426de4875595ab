; RUN: llc -mtriple=x86_64-unknown-none -mattr=-sse,+soft-float -O2 %s -o -
; The CFA of a handler with an error code leaves out the word that the prologue pushes to align the stack.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound frame-address rbp
declare void @note()
define x86_intrcc void @fault(i8* byval(i8) %frame, i64 %code) "frame-pointer"="all" {
  call void @note()
  ret void
}
