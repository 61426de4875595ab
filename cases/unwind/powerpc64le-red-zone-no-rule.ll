; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 %s -o -
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind inexact register-rule x30
; A leaf without a frame saves r30 in the red zone, and no directive says so.
define void @leaf() uwtable {
  call void asm sideeffect "li 30, 7", "~{r30}"()
  call void asm sideeffect "nop", ""()
  ret void
}
