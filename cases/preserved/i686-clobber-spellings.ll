; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; Each clobber names a preserved register by another name or width.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved ebx, function rbx, llc 14..
define void @bh() nounwind {
  call void asm sideeffect "", "~{bh}"()
  ret void
}
define void @si() nounwind {
  call void asm sideeffect "", "~{si}"()
  ret void
}
define void @rbx() nounwind {
  call void asm sideeffect "", "~{rbx}"()
  ret void
}
