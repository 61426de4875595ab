; RUN: llc -mtriple=loongarch64-linux-gnusf -mattr=+d -O2 %s -o -
; From 17 the triple's environment chooses the ABI.
; regdiff-checks: csr
; regdiff-requires: llc 16..
; regdiff-exercises: call_masks
declare void @outside()
define void @caller() nounwind {
  call void asm sideeffect "", "~{$f24}"()
  call void @outside()
  ret void
}
