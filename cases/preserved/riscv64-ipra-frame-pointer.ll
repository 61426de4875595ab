; RUN: llc -mtriple=riscv64-linux-gnu -O2 -enable-ipra %s -o -
; The caller finds its frame through x8, which a callee that skips its saves overwrites.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound frame-pointer x8, function framed
; regdiff-expect: exec unsound callee-clobbers x8, function scribble
; regdiff-expect: exec unsupported, function framed
define internal void @scribble() norecurse nounwind {
  call void asm sideeffect "li x8, 7", "~{x8}"()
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
