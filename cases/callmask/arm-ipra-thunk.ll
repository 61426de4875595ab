; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 -enable-ipra %s -o -
; A range-extension thunk between the two sections may overwrite r12.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
define dso_local void @distant() nounwind section ".far" {
  ret void
}
define void @entry() nounwind {
  %v = call i32 asm sideeffect "mov $0, #7", "={r12}"()
  call void @distant()
  call void asm sideeffect "", "{r12}"(i32 %v)
  ret void
}
