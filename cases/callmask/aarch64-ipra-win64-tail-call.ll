; RUN: llc -mtriple=aarch64-linux-gnu -O0 -enable-ipra %s -o -
; win64cc restores x18 and then jumps to a function that need not keep it.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound callee-clobbers x18, function entry
declare void @outside()
define win64cc void @careful() nounwind {
  tail call void @outside()
  ret void
}
define void @entry() nounwind {
  call win64cc void @careful()
  ret void
}
