; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; Correct. The unwinder drops the pushed argument, so the landing pad finds its locals from esp again.
; regdiff-checks: values
; regdiff-requires: llc 14..
declare i32 @__gxx_personality_v0(...)
declare void @attempt(i32)
declare void @last(i32, i32, i8*, i32)
declare void @first(i8*)
define i16 @f(i32 %a1, i32 %a6, i16 %a8) optsize personality i32 (...)* @__gxx_personality_v0 {
entry:
  %local0 = alloca i8, i32 2048, align 8
  %local1 = alloca i8, i32 40000, align 512
  call void @first(i8* %local1)
  invoke void @attempt(i32 178062168) to label %next1 unwind label %side2
side2:
  %v5 = landingpad { i8*, i32 } cleanup
  br label %join3
next1:
  br label %join3
join3:
  call void @last(i32 %a1, i32 1305789232, i8* %local0, i32 85)
  ret i16 %a8
}
