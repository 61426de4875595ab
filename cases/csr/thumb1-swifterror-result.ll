; RUN: llc -mtriple=thumbv6m-none-eabi %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; LLVM counts the swifterror value among the result's registers, and so pushes one more low register
; than the epilogue needs. With an i128 it does so even where no high register is saved.

define swiftcc i128 @four_words(i8** swifterror %error) nounwind "frame-pointer"="all" {
  ret i128 0
}

define swiftcc i64 @two_words(i8** swifterror %error) nounwind {
  call void asm sideeffect "", "~{r9},~{r10}"()
  ret i64 0
}
