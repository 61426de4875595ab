; RUN: llc -mtriple=x86_64-linux-gnu -mattr=+avx %s -o -
; regdiff-checks: csr
; regdiff-exercises: changed_lists=1
;
; A variadic function takes a 256-bit vector on the stack, so only ymm0 leaves its list.

define void @f(<4 x float> %narrow, <8 x float> %wide, ...) "no_caller_saved_registers" nounwind {
  ret void
}
