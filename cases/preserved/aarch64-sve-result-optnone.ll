; RUN: llc -mtriple=aarch64-linux-gnu -O2 -mattr=+sve %s -o -
; A function with a scalable result preserves z8 to z23 and p4 to p15.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved p4, function zero, llc 15..
define <vscale x 4 x i32> @zero() noinline optnone nounwind {
  call void asm sideeffect "", "~{p4}"()
  ret <vscale x 4 x i32> zeroinitializer
}
