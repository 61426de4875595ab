; RUN: llc -mtriple=loongarch64-linux-muslsf -mattr=+d -O2 %s -o -
; musl's environments choose an ABI only from 20.
; regdiff-checks: csr
; regdiff-requires: llc 16..
; regdiff-exercises: call_masks
declare void @outside()
define void @caller() nounwind {
  call void asm sideeffect "", "~{$f24}"()
  call void @outside()
  ret void
}
