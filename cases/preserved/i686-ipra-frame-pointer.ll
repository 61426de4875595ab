; RUN: llc -mtriple=i686-linux-gnu -O2 -enable-ipra %s -o -
; The caller finds its frame through ebp, which a callee that skips its saves overwrites.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound frame-pointer ebp, function framed, llc 14..19
; regdiff-expect: exec unsound callee-clobbers ebp, function scribble, llc 14..19
; regdiff-expect: exec unsupported, function framed, llc 14..19
define internal void @scribble() norecurse nounwind {
  call void asm sideeffect "movl $$7, %ebp", "~{ebp}"()
  ret void
}
define void @framed(i32 %n) nounwind {
  %fixed = alloca i32
  %dynamic = alloca i8, i32 %n
  store volatile i8 1, i8* %dynamic
  call void @scribble()
  store volatile i32 5, i32* %fixed
  ret void
}
