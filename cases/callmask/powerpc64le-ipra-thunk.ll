; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 -enable-ipra %s -o -
; A range-extension thunk between the two sections may overwrite r12.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound linker-thunk x12, function entry
; regdiff-expect: exec unsound callee-clobbers x12, function distant
define dso_local void @distant() nounwind section ".far" {
  ret void
}
define void @entry() nounwind {
  %v = call i64 asm sideeffect "li $0, 7", "={r12}"()
  call void @distant()
  call void asm sideeffect "", "{r12}"(i64 %v)
  ret void
}
