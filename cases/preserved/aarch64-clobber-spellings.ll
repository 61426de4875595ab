; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; Each clobber names a preserved register by another name or width.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound return-address lr, function x30, llc 14..22
; regdiff-expect: preserved unsound callee-saved fp, function x29, llc 14..22
; regdiff-expect: preserved unsound callee-saved x20, function r20, llc 14..
; regdiff-expect: preserved unsound callee-saved d9, function b9, llc 14..20
; regdiff-expect: preserved unsound callee-saved d10, function z10, llc 14..20
define void @x30() nounwind {
  call void asm sideeffect "", "~{x30}"()
  ret void
}
define void @x29() nounwind {
  call void asm sideeffect "", "~{x29}"()
  ret void
}
define void @w30() nounwind {
  call void asm sideeffect "", "~{w30}"()
  ret void
}
define void @w19() nounwind {
  call void asm sideeffect "", "~{w19}"()
  ret void
}
define void @r20() nounwind {
  call void asm sideeffect "", "~{r20}"()
  ret void
}
define void @v8() nounwind {
  call void asm sideeffect "", "~{v8}"()
  ret void
}
define void @b9() nounwind {
  call void asm sideeffect "", "~{b9}"()
  ret void
}
define void @z10() nounwind {
  call void asm sideeffect "", "~{z10}"()
  ret void
}
