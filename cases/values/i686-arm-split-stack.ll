; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 %s -o -
; Correct code: split stacks, with a frame that needs a scratch register for the test.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 14..
declare void @use(i32*)
define i32 @f(i32 %a) nounwind "split-stack" {
  %local = alloca i32, i32 400
  store i32 %a, i32* %local
  call void @use(i32* %local)
  ret i32 %a
}
