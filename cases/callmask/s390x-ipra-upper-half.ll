; RUN: llc -mtriple=s390x-linux-gnu -O2 -mcpu=z13 -enable-ipra %s -o -
; Only the low half of the register is saved, so the collected mask may not preserve the whole.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound callee-clobbers v8, function entry
define dso_local void @callee() nounwind {
  call void asm sideeffect "wflcdb %f8, %f0", "~{f8}"()
  ret void
}
define void @entry() nounwind {
  call void @callee()
  ret void
}
