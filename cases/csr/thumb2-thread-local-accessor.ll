; RUN: llc -mtriple=thumbv7-apple-ios9 -O2 %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; An accessor's prologue has a list of its own, whose order picks the scratch register of a large frame.

@address = external global i8*

define cxx_fast_tlscc void @f() nounwind {
  %large = alloca i8, i32 70000
  store volatile i8 0, i8* %large
  store volatile i8* %large, i8** @address
  ret void
}
