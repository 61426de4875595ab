; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+d -O2 -enable-ipra %s -o -
; The caller finds its frame through r22, which a callee that skips its saves overwrites.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 16..
; regdiff-expect: preserved unsound frame-pointer r22, function framed
; regdiff-expect: exec unsound callee-clobbers r22, function scribble
; regdiff-expect: exec unsupported, function framed
define internal void @scribble() norecurse nounwind {
  call void asm sideeffect "ori $$r22, $$zero, 7", "~{$r22}"()
  ret void
}
define void @framed(i64 %n) nounwind {
  %fixed = alloca i32
  %dynamic = alloca i8, i64 %n
  store volatile i8 1, ptr %dynamic
  call void @scribble()
  store volatile i32 5, ptr %fixed
  ret void
}
