; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The clobber is spelled x30 instead of lr; it has to be saved all the same.
; regdiff-checks: exec, preserved
; regdiff-requires: llc 14..
; regdiff-expect: exec unsound return-address lr, function probe, llc 14..22
; regdiff-expect: preserved unsound return-address lr, function probe, llc 14..22
define i32 @probe(i32 %v) nounwind {
  call void asm sideeffect "mov x30, xzr", "~{x30}"()
  ret i32 %v
}
