; RUN: llc -mtriple=aarch64_be-linux-gnu -O2 %s -o -
; %x is spilled with `str d0` and reloaded with `ldr q0`, which on a big-endian target puts it in the upper
; half. The dup reads lane 0 from bytes that were never written, not %x.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value, llc 14..17
declare void @pause()
define void @splat_later(float %x, <4 x float>* %out) nounwind {
  %one = insertelement <4 x float> poison, float %x, i32 0
  call void @pause()
  %all = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
  store <4 x float> %all, <4 x float>* %out
  ret void
}
