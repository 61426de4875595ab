; RUN: llc -mtriple=i686-linux-gnu -mcpu=pentium3 -O2 %s -o -
; A constant whose upper half is zero is shrunk and loaded with movsd, which a processor with only SSE1 lacks.
; The cause is that of https://github.com/llvm/llvm-project/issues/134607
; regdiff-checks: values, preserved, callmask, unwind
; regdiff-requires: llc 14..
; regdiff-expect: values unsound operands xmm0, llc 19, pass x86-fixup-vector-constants
; regdiff-exercises: values

define void @set(<4 x float>* %p) nounwind {
  store <4 x float> <float 3.0, float 7.0, float 0.0, float 0.0>, <4 x float>* %p, align 16
  ret void
}
