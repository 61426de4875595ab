; The size of the frame leaves out the word that makes up for the error code, and the landing pad has that word too.
; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; regdiff-checks: preserved
; regdiff-requires: llc 23..
declare i32 @personality(...)
declare void @throws()
declare void @many(i64, i64, i64, i64, i64, i64, i64, i64)

define x86_intrcc void @handler(ptr byval(i8) %frame, i64 %code) personality ptr @personality {
  invoke void @throws() to label %returned unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  ret void
returned:
  call void @many(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8)
  ret void
}
