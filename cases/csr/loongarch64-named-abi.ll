; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+d -target-abi=lp64s -O2 %s -o -
; From 17 the flag wins over the triple.
; regdiff-checks: csr
; regdiff-requires: llc 16..
; regdiff-exercises: call_masks
declare void @outside()
define void @caller() nounwind {
  call void asm sideeffect "", "~{$f24}"()
  call void @outside()
  ret void
}
