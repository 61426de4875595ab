; RUN: llc -mtriple=x86_64-linux-gnu -mcpu=x86-64-v4 -O2 %s -o -
; A value cannot stay in xmm0 across assembly that clobbers zmm0.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value xmm0, function keep, llc 14..
define float @keep(float %x) nounwind "min-legal-vector-width"="0" "prefer-vector-width"="256" {
  call void asm sideeffect "vpternlogd $$255, %zmm0, %zmm0, %zmm0", "~{zmm0}"()
  ret float %x
}
