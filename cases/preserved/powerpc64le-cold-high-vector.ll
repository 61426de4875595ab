; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 -mcpu=pwr10 %s -o -
; coldcc preserves v31 with vector pairs too.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved v31, function scribble, llc 15..
; regdiff-expect: exec unsound callee-saved v31, function scribble, llc 15..
define coldcc void @scribble() nounwind {
  call void asm sideeffect "vspltisw 31, 7", "~{v31}"()
  ret void
}
