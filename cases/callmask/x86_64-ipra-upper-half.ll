; RUN: llc -mtriple=x86_64-linux-gnu -O2 -mattr=+avx -enable-ipra %s -o -
; Only the low half of the register is saved, so the collected mask may not preserve the whole.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound callee-clobbers ymm6, function entry
; regdiff-expect: exec unsound callee-clobbers ymm6, function callee
define dso_local win64cc void @callee() nounwind {
  call void asm sideeffect "vxorps %xmm6, %xmm6, %xmm6", "~{xmm6}"()
  ret void
}
define void @entry() nounwind {
  call win64cc void @callee()
  ret void
}
