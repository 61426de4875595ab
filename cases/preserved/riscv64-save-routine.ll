; RUN: llc -mtriple=riscv64-linux-gnu -O2 -mattr=+save-restore %s -o -
; The saves and restores happen in routines of the runtime.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 19..
; regdiff-exercises: preserved
declare void @outside()
define void @work() nounwind {
  call void asm sideeffect "", "~{x9},~{x19}"()
  call void @outside()
  ret void
}
