; RUN: llc -mtriple=powerpc-linux-gnu -O2 -relocation-model=pic -enable-ipra %s -o -
; lld's position-independent thunk between the two sections overwrites r0.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound linker-thunk r0, function entry
define internal void @distant() nounwind section ".far" {
  ret void
}
define i32 @entry() nounwind {
  %v = call i32 asm sideeffect "li $0, 7", "={r0}"()
  call void @distant()
  %w = call i32 asm sideeffect "mr $0, $1", "=r,{r0}"(i32 %v)
  ret i32 %w
}
