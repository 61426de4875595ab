; RUN: llc -mtriple=riscv64-linux-gnu -O2 -enable-ipra -enable-machine-outliner %s -o -
; The outliner runs after the collector, and its calls need a register.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound callee-clobbers x5, function top
; regdiff-expect: exec unsound callee-clobbers x5, function f
; regdiff-expect: exec unsound callee-clobbers x5, function f2
; regdiff-expect: exec unsound callee-clobbers x5, function f3
@g = global i32 0
@h = global i32 0
define internal void @f() noinline nounwind minsize optsize noredzone {
  %p = bitcast i32* @g to i32*
  store volatile i32 1, i32* %p
  store volatile i32 2, i32* %p
  store volatile i32 3, i32* %p
  store volatile i32 4, i32* %p
  store volatile i32 5, i32* %p
  store volatile i32 6, i32* %p
  store volatile i32 100, i32* @h
  ret void
}
define internal void @f2() noinline nounwind minsize optsize noredzone {
  %p = bitcast i32* @g to i32*
  store volatile i32 1, i32* %p
  store volatile i32 2, i32* %p
  store volatile i32 3, i32* %p
  store volatile i32 4, i32* %p
  store volatile i32 5, i32* %p
  store volatile i32 6, i32* %p
  store volatile i32 442, i32* @h
  ret void
}
define internal void @f3() noinline nounwind minsize optsize noredzone {
  %p = bitcast i32* @g to i32*
  store volatile i32 1, i32* %p
  store volatile i32 2, i32* %p
  store volatile i32 3, i32* %p
  store volatile i32 4, i32* %p
  store volatile i32 5, i32* %p
  store volatile i32 6, i32* %p
  store volatile i32 785, i32* @h
  ret void
}
define void @top() nounwind {
 call void @f()
 call void @f2()
 call void @f3()
 ret void
}
