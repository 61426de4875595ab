; RUN: llc -mtriple=x86_64-linux-gnu -O0 %s -o -
; The register that carries the result must not be restored (compare -O2).
; regdiff-checks: preserved, callmask, exec
; regdiff-expect: preserved unsound result-overwritten rax, function bump
; regdiff-expect: exec unsound result-overwritten eax, function bump
define i32 @bump(i32 %x) nounwind "no_caller_saved_registers" {
  %r = add i32 %x, 20
  ret i32 %r
}
