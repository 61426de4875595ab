; RUN: llc -mtriple=thumbv7-apple-ios9 -O1 %s -o -
; r6 becomes the base pointer, and is not saved.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved r6
@out = external global i8*

define cxx_fast_tlscc void @realigns(i32 %size) nounwind {
  %aligned = alloca i8, align 128
  %dynamic = alloca i8, i32 %size
  store volatile i8* %aligned, i8** @out
  store volatile i8* %dynamic, i8** @out
  ret void
}
