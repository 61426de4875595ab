; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+d -O2 %s -o -
; Each clobber names a preserved register by another name or width.
; regdiff-checks: preserved
; regdiff-requires: llc 16..
; regdiff-expect: preserved unsound callee-saved r24, function s1, llc 16..
; regdiff-expect: preserved unsound return-address r1, function ra, llc 16..
; regdiff-expect: preserved unsound callee-saved f24_64, function fs0, llc 16..
; regdiff-expect: preserved unsound callee-saved f25_64, function vr25, llc 17..19
define void @r23() nounwind {
  call void asm sideeffect "", "~{$r23}"()
  ret void
}
define void @s1() nounwind {
  call void asm sideeffect "", "~{$s1}"()
  ret void
}
define void @ra() nounwind {
  call void asm sideeffect "", "~{$ra}"()
  ret void
}
define void @fs0() nounwind {
  call void asm sideeffect "", "~{$fs0}"()
  ret void
}
define void @vr25() nounwind {
  call void asm sideeffect "", "~{$vr25}"()
  ret void
}
