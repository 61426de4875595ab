; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-checks: csr
; regdiff-exercises: call_masks=2
;
; A call that returns its first argument gets a mask that keeps r0.

declare i8* @construct(i8* returned)

declare void @use(i8*)

define void @f(i8* %this) nounwind {
  %same = call i8* @construct(i8* returned %this)
  call void @use(i8* %this)
  ret void
}
