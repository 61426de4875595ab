; RUN: llc -mtriple=i686-linux-gnu -mattr=+avx2 -O2 %s -o -
; A handler aligns esp to 16 bytes although a spill slot asks for 32, and `vmovaps` then faults.
; regdiff-checks: preserved
; regdiff-requires: llc 17..
; regdiff-expect: preserved unsound object-alignment esp
declare <8 x float> @make()
declare void @work()
@g = external global <8 x float>
define x86_intrcc void @tick(i8* byval(i8) %frame) nounwind {
  %v = call <8 x float> @make()
  call void @work()
  store volatile <8 x float> %v, <8 x float>* @g
  ret void
}
