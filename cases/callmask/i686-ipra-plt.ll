; RUN: llc -mtriple=i686-linux-gnu -O2 -relocation-model=pic -enable-ipra %s -o -
; Another library may supply @tiny, so ecx cannot be trusted to survive the call.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound replaceable-callee ecx, function entry
define void @tiny() nounwind {
  ret void
}
define void @entry() nounwind {
  %v = call i32 asm sideeffect "mov $$7, $0", "={ecx}"()
  call void @tiny()
  call void asm sideeffect "", "{ecx}"(i32 %v)
  ret void
}
