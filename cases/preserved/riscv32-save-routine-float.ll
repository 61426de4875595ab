; RUN: llc -mtriple=riscv32-linux-gnu -mattr=+f,+save-restore -target-abi=ilp32f -O2 %s -o -
; llc 23 lists fs0 as a def of the routine that restores s1, which leaves it as the epilogue restored it.
; regdiff-checks: preserved, values, unwind
; regdiff-requires: llc 19..
define void @f() {
  call void asm sideeffect "", "~{f8},~{x9}"()
  ret void
}
