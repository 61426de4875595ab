; RUN: llc -mtriple=aarch64-linux-gnu -O2 -relocation-model=pic -enable-ipra %s -o -
; Another library may supply @tiny, so x9 cannot be trusted to survive the call.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound replaceable-callee x9, function entry
define void @tiny() nounwind {
  ret void
}
define void @entry() nounwind {
  %v = call i64 asm sideeffect "mov $0, #7", "={x9}"()
  call void @tiny()
  call void asm sideeffect "", "{x9}"(i64 %v)
  ret void
}
