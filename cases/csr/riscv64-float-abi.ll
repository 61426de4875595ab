; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+d -target-abi=lp64 %s -o -
; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+d -target-abi=lp64f %s -o -
; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+d -target-abi=lp64d %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=1
;
; The ABI, not the extension, decides whether and how wide f8 is kept.

declare void @plain()

define void @f() nounwind {
  call void asm sideeffect "", "~{f8}"()
  call void @plain()
  ret void
}
