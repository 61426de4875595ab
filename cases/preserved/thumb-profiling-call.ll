; RUN: llc -mtriple=thumbv7-linux-gnueabihf -O2 %s -o -
; Correct code, as from clang -pg -meabi gnu. __gnu_mcount_nc pops the lr that its caller pushes.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @llvm.arm.gnu.eabi.mcount()
define i32 @leaf(i32 %a) nounwind "frame-pointer"="all" {
  call void @llvm.arm.gnu.eabi.mcount()
  %r = add i32 %a, 1
  ret i32 %r
}
