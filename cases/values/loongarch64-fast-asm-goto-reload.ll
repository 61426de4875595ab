; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+d -code-model=small -O0 %s -o -
; The target of the jump reloads the output before it spills it.
; regdiff-checks: values
; regdiff-requires: llc 17..
; regdiff-expect: values unsound lost-value, llc 17..22

declare i32 @__gxx_personality_v0(...)
declare i64 @first()
declare i64 @second()
declare void @use(float)
define double @f(double %v66) personality ptr @__gxx_personality_v0 {
  %v9 = invoke i64 @first() to label %join8 unwind label %side7
side7:
  %v10 = landingpad { ptr, i32 } cleanup
  %v19 = invoke i64 @second() to label %join8 unwind label %side17
side17:
  %v20 = landingpad { ptr, i32 } cleanup
  %v24 = callbr i64 asm sideeffect "ori $0, $$zero, 7", "=&r,!i,~{$r4}"() to label %next21 [label %side22]
side22:
  %v25 = trunc i64 %v24 to i32
  %v26 = bitcast i32 %v25 to float
  %v27 = insertelement <4 x float> undef, float %v26, i32 0
  %v45 = shufflevector <4 x float> %v27, <4 x float> undef, <4 x i32> zeroinitializer
  %v46 = extractelement <4 x float> %v45, i32 0
  call void @use(float %v46)
  ret double 0.0
next21:
  ret double 0.0
join8:
  ret double %v66
}
