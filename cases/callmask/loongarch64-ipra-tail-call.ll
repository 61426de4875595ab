; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+d -O2 -enable-ipra %s -o -
; What the target of a tail call clobbers counts, whether or not the jump has a mask.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 16..
; regdiff-expect: callmask unsound callee-clobbers r13, function entry
; regdiff-expect: exec unsound callee-clobbers r13, function relay
define dso_local void @worker() nounwind {
  %v = call i64 asm sideeffect "ori $0, $$zero, 7", "={$r13}"()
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
