; RUN: llc -mtriple=s390x-linux-gnu -O2 %s -o -
; Each clobber names a preserved register by another name or width.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved f9d, function v9, llc 14..
define void @r14() nounwind {
  call void asm sideeffect "", "~{r14}"()
  ret void
}
define void @f8() nounwind {
  call void asm sideeffect "", "~{f8}"()
  ret void
}
define void @v9() nounwind {
  call void asm sideeffect "", "~{v9}"()
  ret void
}
