; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+d -O2 -relocation-model=pic -enable-ipra %s -o -
; Another library may supply @tiny, so r9 cannot be trusted to survive the call.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 16..
; regdiff-expect: callmask unsound replaceable-callee r9, function entry
define void @tiny() nounwind {
  ret void
}
define void @entry() nounwind {
  %v = call i64 asm sideeffect "ori $0, $$zero, 7", "={$r9}"()
  call void @tiny()
  call void asm sideeffect "", "{$r9}"(i64 %v)
  ret void
}
