; RUN: llc -mtriple=powerpc64le-linux-gnu -O1 -mcpu=pwr9 -enable-ipra %s -o -
; A save may not lie below the stack pointer during a call.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved f15, function outer
define internal coldcc void @inner(float %a, float %b) norecurse nounwind {
  call void asm sideeffect "", "~{f15}"()
  ret void
}
define coldcc void @outer(float %a, float %b) nounwind {
  call coldcc void @inner(float %b, float %a)
  ret void
}
