; RUN: llc -mtriple=riscv32-none-elf %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; A function that skips its saves lists the callee-saved registers that it writes.

define internal void @callee() nounwind norecurse {
  call void asm sideeffect "", "~{x9},~{x18}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
