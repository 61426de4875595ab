; RUN: llc -mtriple=thumbv6m-none-eabi -O2 -force-dwarf-frame-section < %s
; The push that saves r8 and r9 gets register rules and no new CFA offset. At `bl visit` the table says CFA =
; sp+8 where it is sp+16. Wrong at a call, in .debug_frame, so backtraces break. The EHABI .save lines are
; right.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound frame-address sp

declare void @visit()

define void @high_registers() {
  call void asm sideeffect "", "~{r4},~{r8},~{r9}"()
  call void @visit()
  ret void
}
