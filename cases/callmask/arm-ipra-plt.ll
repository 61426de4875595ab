; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 -relocation-model=pic -enable-ipra %s -o -
; Another library may supply @tiny, so r3 cannot be trusted to survive the call.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound replaceable-callee r3, function entry
define void @tiny() nounwind {
  ret void
}
define void @entry() nounwind {
  %v = call i32 asm sideeffect "mov $0, #7", "={r3}"()
  call void @tiny()
  call void asm sideeffect "", "{r3}"(i32 %v)
  ret void
}
