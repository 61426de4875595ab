; RUN: llc -mtriple=loongarch64-linux-gnu -O2 %s -o -
; The register that carries the result must not be restored.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 22..
; regdiff-expect: preserved unsound result-overwritten r4, function one
; regdiff-expect: exec unsound result-overwritten r4, function one
define preserve_mostcc i64 @one() nounwind {
  ret i64 1
}
