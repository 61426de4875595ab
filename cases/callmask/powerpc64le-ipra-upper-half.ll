; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 -mcpu=pwr8 -enable-ipra %s -o -
; Only the low half of the register is saved, so the collected mask may not preserve the whole.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound callee-clobbers vsl19, function entry
define dso_local void @callee() nounwind {
  call void asm sideeffect "", "~{f19}"()
  ret void
}
define void @entry() nounwind {
  call void @callee()
  ret void
}
