; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; A `returned` argument may not give the call the mask of the C convention.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 19..
; regdiff-expect: callmask unsound callee-clobbers d8, function entry
; regdiff-expect: exec unsound callee-clobbers d8, function same
; regdiff-expect: exec unsound callee-saved d8, function entry
define preserve_nonecc i64 @same(i64 returned %x) nounwind {
  call void asm sideeffect "fmov d8, #1.0", "~{d8}"()
  ret i64 %x
}
define void @entry() nounwind {
  %r = call preserve_nonecc i64 @same(i64 returned 1)
  ret void
}
