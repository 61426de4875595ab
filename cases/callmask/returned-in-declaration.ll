; Only the declaration says that the callee returns its argument, and the mask may count on that.
; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 %s -o -
; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; regdiff-requires: llc 15..
; regdiff-checks: callmask
declare ptr @construct(ptr returned)
declare void @use(ptr)

define void @f(ptr %this) {
  %same = call ptr @construct(ptr %this)
  call void @use(ptr %this)
  ret void
}
