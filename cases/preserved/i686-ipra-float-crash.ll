; RUN: llc -mtriple=i686-linux-gnu -O2 -enable-ipra %s -o -
; The collected mask preserves x87 registers, which the stackifier cannot keep across a call.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved llc-crash fatal-error
define void @fill(float %a, float %b, float* %out) {
  br label %loop
loop:
  %whole = fptosi float %a to i32
  %area = call float @zero(float %b)
  store float %area, float* %out
  br label %loop
}
define float @zero(float %x) {
  ret float 0.0
}
