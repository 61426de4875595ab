; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 %s -o -
; Each clobber names a preserved register by another name or width.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound return-address lr, function r14, llc 14..22
; regdiff-expect: preserved unsound callee-saved r4, function v1, llc 14..
; regdiff-expect: preserved unsound callee-saved r10, function sl, llc 14..
; regdiff-expect: preserved unsound callee-saved r11, function fp, llc 14..
; regdiff-expect: preserved unsound callee-saved d10 d11, function q5, llc 14..16 19 22..
define void @r14() nounwind {
  call void asm sideeffect "", "~{r14}"()
  ret void
}
define void @v1() nounwind {
  call void asm sideeffect "", "~{v1}"()
  ret void
}
define void @sl() nounwind {
  call void asm sideeffect "", "~{sl}"()
  ret void
}
define void @fp() nounwind {
  call void asm sideeffect "", "~{fp}"()
  ret void
}
define void @s17() nounwind {
  call void asm sideeffect "", "~{s17}"()
  ret void
}
define void @q5() nounwind {
  call void asm sideeffect "", "~{q5}"()
  ret void
}
