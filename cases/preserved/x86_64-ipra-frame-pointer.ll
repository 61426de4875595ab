; RUN: llc -mtriple=x86_64-linux-gnu -O2 -enable-ipra %s -o -
; The caller addresses its frame through rbp; the local callee overwrites rbp.
; regdiff-checks: preserved, callmask, exec
; regdiff-expect: preserved unsound frame-pointer rbp, function framed, llc 6..7 14..19
; regdiff-expect: exec unsound callee-clobbers rbp, function scribble, llc 6..7 14..19
; regdiff-expect: exec unsupported, function framed, llc 6..7 14..19
define internal void @scribble() noinline norecurse nounwind {
  call void asm sideeffect "movq $$77, %rbp", "~{rbp}"()
  ret void
}
define i32 @framed(i64 %n) nounwind {
  %fixed = alloca i32
  %dyn = alloca i8, i64 %n
  store volatile i8 1, i8* %dyn
  store volatile i32 5, i32* %fixed
  call void @scribble()
  %r = load volatile i32, i32* %fixed
  ret i32 %r
}
