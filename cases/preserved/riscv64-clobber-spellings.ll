; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+d -target-abi=lp64d -O2 %s -o -
; Each clobber names a preserved register by another name or width.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
define void @ra() nounwind {
  call void asm sideeffect "", "~{ra}"()
  ret void
}
define void @fp() nounwind {
  call void asm sideeffect "", "~{fp}"()
  ret void
}
define void @s11() nounwind {
  call void asm sideeffect "", "~{s11}"()
  ret void
}
define void @fs2() nounwind {
  call void asm sideeffect "", "~{fs2}"()
  ret void
}
define void @f9() nounwind {
  call void asm sideeffect "", "~{f9}"()
  ret void
}
