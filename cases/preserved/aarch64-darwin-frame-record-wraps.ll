; RUN: llc -mtriple=arm64-apple-macosx -O2 %s -o -
; Darwin puts fp and lr above the other saves, here at sp+528, which `stp` cannot hold.
; regdiff-checks: preserved, values
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound return-address lr, llc 17..22
; regdiff-expect: preserved unsound callee-saved fp x19 x20, llc 17..22
; regdiff-expect: values unsound operands, llc 17..22
declare void @visit()

define preserve_allcc void @keeps_all() nounwind {
  call void @visit()
  call void asm sideeffect "", "~{x19},~{x20},~{x21},~{x22},~{x23},~{x24},~{x25},~{x26}"()
  ret void
}
