; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+f,-d -O2 %s -o -
; Up to 18 the ABI is lp64d although there are no doubles. From 19 it follows the features.
; regdiff-checks: csr, preserved
; regdiff-requires: llc 16..
; regdiff-exercises: call_masks
declare void @outside()
define void @caller() nounwind {
  call void asm sideeffect "", "~{$f24}"()
  call void @outside()
  ret void
}
