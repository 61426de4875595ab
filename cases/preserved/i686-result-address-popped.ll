; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; Correct code. Only the first pointer's target pops, which the MIR of the calls does not say.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
%pair = type { i32, i32, i32, i32 }
define void @both(%pair* sret(%pair) %out, void (%pair*)* %make, void (i32)* %plain) {
  call void %make(%pair* sret(%pair) %out)
  call void %plain(i32 1)
  call void %make(%pair* sret(%pair) %out)
  ret void
}
