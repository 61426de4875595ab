; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 -enable-ipra %s -o -
; What the target of a tail call clobbers counts, whether or not the jump has a mask.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound callee-clobbers r2, function entry, llc 14
; regdiff-expect: exec unsound callee-clobbers r2, function relay, llc 14
define dso_local void @worker() nounwind {
  %v = call i32 asm sideeffect "mov $0, #7", "={r2}"()
  ret void
}
define dso_local void @relay() nounwind {
  tail call void @worker()
  ret void
}
define void @entry() nounwind {
  call void @relay()
  ret void
}
