; At -O0 the slot asks for 32 bytes when it is too late to realign the frame, so llc moves it with vmovups.
; RUN: llc -mtriple=x86_64-linux-gnu -mattr=+avx -O0 %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: preserved
define win64cc <8 x float> @f(<8 x float> %vector) {
  br label %next
next:
  ret <8 x float> %vector
}
