; RUN: llc -mtriple=aarch64-linux-gnu -O2 -enable-ipra %s -o -
; A range-extension thunk between the two sections may overwrite x16 and x17.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 7..
; regdiff-expect: callmask unsound linker-thunk x16, function entry
; regdiff-expect: exec unsound callee-clobbers x16, function distant
define dso_local void @distant() noinline nounwind section ".far" {
  ret void
}
define i64 @entry(i64 %seed) nounwind {
  %v = call i64 asm sideeffect "mov $0, $1", "={x16},r"(i64 %seed)
  call void @distant()
  %w = call i64 asm sideeffect "mov $0, $1", "=r,{x16}"(i64 %v)
  ret i64 %w
}
