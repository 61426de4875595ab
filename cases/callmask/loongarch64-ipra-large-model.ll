; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+lsx -O2 -enable-ipra -code-model=large %s -o -
; The callee is named only by the four instructions that build its address, and is judged all the same.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 17..
; regdiff-expect: callmask unsound callee-clobbers vr24, function entry
define dso_local void @callee() nounwind {
  call void asm sideeffect "", "~{$f24}"()
  ret void
}
define void @entry() nounwind {
  call void @callee()
  ret void
}
