; RUN: llc -mtriple=i686-linux-gnu -O2 -mattr=+avx %s -o -
; A vzeroupper after the restores clears the upper halves that the attribute preserves.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved ymm0 ymm1 ymm2 ymm3 ymm4 ymm5 ymm6 ymm7, function wrapper
; regdiff-expect: exec unsound callee-saved ymm0 ymm1 ymm2 ymm3 ymm4 ymm5 ymm6 ymm7, function wrapper
declare void @outside()
define void @wrapper() nounwind "no_caller_saved_registers" {
  call void @outside()
  ret void
}
