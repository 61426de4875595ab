; RUN: llc -mtriple=aarch64-linux-gnu -O2 -enable-ipra %s -o -
; Only the low half of the register is saved, so the collected mask may not preserve the whole.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound callee-clobbers q8, function entry
; regdiff-expect: exec unsound callee-clobbers q8, function callee
define dso_local void @callee() nounwind {
  call void asm sideeffect "movi d8, #0", "~{d8}"()
  ret void
}
define void @entry() nounwind {
  call void @callee()
  ret void
}
