; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 %s -o -
; Each clobber names a preserved register by another name or width.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved f15, function fr15, llc 14..
define void @lr() nounwind {
  call void asm sideeffect "", "~{lr}"()
  ret void
}
define void @r14() nounwind {
  call void asm sideeffect "", "~{r14}"()
  ret void
}
define void @fr15() nounwind {
  call void asm sideeffect "", "~{fr15}"()
  ret void
}
define void @vs16() nounwind {
  call void asm sideeffect "", "~{vs16}"()
  ret void
}
define void @vs52() nounwind {
  call void asm sideeffect "", "~{vs52}"()
  ret void
}
