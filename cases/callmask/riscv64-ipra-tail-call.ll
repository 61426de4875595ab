; RUN: llc -mtriple=riscv64-linux-gnu -O2 -enable-ipra %s -o -
; What the target of a tail call clobbers counts, whether or not the jump has a mask.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound callee-clobbers x6 x13, function entry, llc 14..19
; regdiff-expect: callmask unsound callee-clobbers x6, function entry, llc 20..
; regdiff-expect: exec unsound callee-clobbers x13, function relay, llc 14..19
define dso_local void @worker() nounwind {
  %v = call i64 asm sideeffect "li $0, 7", "={x13}"()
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
