; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 -enable-ipra %s -o -
; The caller finds its frame through r31, which a callee that skips its saves overwrites.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound frame-pointer x31, function framed
; regdiff-expect: exec unsound callee-clobbers x31, function scribble
; regdiff-expect: exec unsupported, function framed
define internal void @scribble() norecurse nounwind {
  call void asm sideeffect "li 31, 7", "~{r31}"()
  ret void
}
define void @framed(i64 %n) nounwind {
  %fixed = alloca i32
  %dynamic = alloca i8, i64 %n
  store volatile i8 1, i8* %dynamic
  call void @scribble()
  store volatile i32 5, i32* %fixed
  ret void
}
