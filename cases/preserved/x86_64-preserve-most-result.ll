; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The register that carries the result must not be restored.
; regdiff-checks: preserved, callmask, exec
; regdiff-expect: preserved unsound result-overwritten rax, function triple, llc 6..7 14..16
; regdiff-expect: exec unsound result-overwritten rax, function triple, llc 6..7 14..16
define preserve_mostcc i64 @triple(i64 %x) nounwind {
  %r = mul i64 %x, 3
  ret i64 %r
}
