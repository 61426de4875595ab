; RUN: llc -mtriple=s390x-linux-gnu -O2 -relocation-model=pic -enable-ipra %s -o -
; Nothing can replace a hidden function, so its narrowed mask is safe.
; regdiff-checks: callmask
; regdiff-requires: llc 14..
; regdiff-exercises: callmask
define hidden void @tiny() nounwind {
  ret void
}
define void @entry() nounwind {
  %v = call i64 asm sideeffect "lghi $0, 7", "={r1}"()
  call void @tiny()
  call void asm sideeffect "", "{r1}"(i64 %v)
  ret void
}
