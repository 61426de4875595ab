; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+d,+lasx -O0 %s -o -
; The vector that is passed on the stack has the frame realigned, which a spill alone is too late for.
; regdiff-checks: csr
; regdiff-requires: llc 18..
@g = external global [256 x i8], align 64
define i64 @f_0(<8 x float> %a0, i64 %v1, <8 x float> %v2) {
  call void @f_1(<8 x float> zeroinitializer, <8 x float> %a0, <8 x float> zeroinitializer, <8 x float> zeroinitializer, <8 x float> %a0, <8 x float> zeroinitializer, <8 x float> zeroinitializer, <8 x float> %a0, <8 x float> zeroinitializer)
  store <8 x float> %v2, ptr @g
  ret i64 %v1
}
declare void @f_1(<8 x float>, <8 x float>, <8 x float>, <8 x float>, <8 x float>, <8 x float>, <8 x float>, <8 x float>, <8 x float>)
