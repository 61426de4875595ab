; RUN: llc -mtriple=s390x-linux-gnu -O2 -relocation-model=pic -enable-ipra %s -o -
; Another library may supply @tiny, so r1 cannot be trusted to survive the call.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound replaceable-callee r1d, function entry
define void @tiny() nounwind {
  ret void
}
define void @entry() nounwind {
  %v = call i64 asm sideeffect "lghi $0, 7", "={r1}"()
  call void @tiny()
  call void asm sideeffect "", "{r1}"(i64 %v)
  ret void
}
