; RUN: llc -mtriple=x86_64-linux-gnu -mcpu=x86-64-v4 -O2 %s -o -
; The clobber of zmm9 takes in xmm9, also where 512-bit vectors are not legal.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved xmm9, function fill, llc 14..
define win64cc void @fill() nounwind "min-legal-vector-width"="0" "prefer-vector-width"="256" {
  call void asm sideeffect "vpternlogd $$255, %zmm9, %zmm9, %zmm9", "~{zmm9}"()
  ret void
}
