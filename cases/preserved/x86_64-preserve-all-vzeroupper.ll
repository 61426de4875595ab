; RUN: llc -mtriple=x86_64-linux-gnu -O2 -mattr=+avx %s -o -
; A vzeroupper after the restores clears the upper halves that the convention preserves.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved ymm0 ymm1 ymm2 ymm3 ymm4 ymm5 ymm6 ymm7 ymm8 ymm9 ymm10 ymm11 ymm12 ymm13 ymm14 ymm15, function wrapper
; regdiff-expect: exec unsound callee-saved ymm0 ymm1 ymm2 ymm3 ymm4 ymm5 ymm6 ymm7 ymm8 ymm9 ymm10 ymm11 ymm12 ymm13 ymm14 ymm15, function wrapper
declare void @outside()
define preserve_allcc void @wrapper() nounwind {
  call void @outside()
  ret void
}
