; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The register that holds the target of a tail call must not be restored.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 17..
; regdiff-expect: preserved unsound argument-overwritten x9, function relay
declare preserve_allcc void @outside()
define preserve_allcc void @relay(void ()* %next) nounwind {
  call preserve_allcc void @outside()
  tail call preserve_allcc void %next()
  ret void
}
