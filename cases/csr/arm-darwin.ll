; RUN: llc -mtriple=armv7-apple-ios %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=1
;
; Darwin does not keep r9, and pushes r8 to r11 apart from the frame record.

declare void @plain()

define void @f() nounwind "frame-pointer"="all" {
  call void asm sideeffect "", "~{r8},~{r9}"()
  call void @plain()
  ret void
}
