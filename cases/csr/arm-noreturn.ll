; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2, llc 14..
;
; A function that neither returns nor unwinds saves nothing. One that may unwind does.

define void @ends() noreturn nounwind {
  call void asm sideeffect "", "~{r4}"()
  unreachable
}

define void @unwinds() noreturn {
  call void asm sideeffect "", "~{r4}"()
  unreachable
}
