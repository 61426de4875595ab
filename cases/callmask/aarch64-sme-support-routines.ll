; RUN: llc -mtriple=aarch64-linux-gnu -O2 -mattr=+sme %s -o -
; The routines that support SME keep more than the C convention does, and their masks may say so.
; regdiff-checks: callmask
; regdiff-requires: llc 16..
; regdiff-exercises: callmask
declare aarch64_sme_preservemost_from_x0 void @from_x0()
declare aarch64_sme_preservemost_from_x2 void @from_x2()
define void @f() nounwind {
  call aarch64_sme_preservemost_from_x0 void @from_x0()
  call aarch64_sme_preservemost_from_x2 void @from_x2()
  ret void
}
