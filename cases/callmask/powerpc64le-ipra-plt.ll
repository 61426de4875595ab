; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 -relocation-model=pic -enable-ipra %s -o -
; Another library may supply @tiny, so r11 cannot be trusted to survive the call.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound replaceable-callee x11, function entry
define void @tiny() nounwind {
  ret void
}
define void @entry() nounwind {
  %v = call i64 asm sideeffect "li $0, 7", "={r11}"()
  call void @tiny()
  call void asm sideeffect "", "{r11}"(i64 %v)
  ret void
}
