; RUN: llc -mtriple=powerpc64-linux-gnu -O2 -relocation-model=static -tailcallopt %s -o -
; The frame pointer has to come back from the slot that it went to.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved x31, function first
define dso_local fastcc i32 @last(i32 %a, i32 %b, i32 %c, i32 %d) nounwind {
  ret i32 %c
}
define dso_local fastcc i32 @first(i32 %a, i32 %b) nounwind {
  %r = tail call fastcc i32 @last(i32 %a, i32 %b, i32 %a, i32 %b)
  ret i32 %r
}
