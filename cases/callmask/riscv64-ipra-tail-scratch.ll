; RUN: llc -mtriple=riscv64-linux-gnu -O2 -enable-ipra %s -o -
; The value stays in t1 across the call, and the `tail` in @relay assembles to an auipc of t1. @entry does not return 7.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound callee-clobbers x6, function entry
define dso_local void @worker() nounwind { ret void }
define dso_local void @relay() nounwind {
  tail call void @worker()
  ret void
}
define i64 @entry() nounwind {
  %v = call i64 asm sideeffect "li $0, 7", "={x6}"()
  call void @relay()
  %w = call i64 asm sideeffect "mv $0, $1", "=r,{x6}"(i64 %v)
  ret i64 %w
}
