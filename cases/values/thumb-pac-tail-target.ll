; llc 14 to 18 load the target into r12, and the epilogue reloads the authentication code into r12. `bx r12`
; jumps to that code.
; RUN: llc -mtriple=thumbv8.1m.main-none-eabi -mattr=+pacbti -O2 < %s
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value, llc 14..18

define i32 @dispatch(i32 (i32)** %table, i32 %x) "sign-return-address"="all" {
  %f = load i32 (i32)*, i32 (i32)** %table
  call void asm sideeffect "", "~{r0},~{r1},~{r2},~{r3}"()
  %r = tail call i32 %f(i32 %x)
  ret i32 %r
}
