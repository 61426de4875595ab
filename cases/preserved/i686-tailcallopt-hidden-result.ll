; RUN: llc -mtriple=i686-linux-gnu -O2 -tailcallopt %s -o -
; The callee pops the address of its result, and with -tailcallopt the caller does not count on that.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer esp, function caller, llc 14..21
define i128 @wide() nounwind noinline {
  ret i128 1
}
define void @caller() nounwind {
  %r = call i128 @wide()
  ret void
}
