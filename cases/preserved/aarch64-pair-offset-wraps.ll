; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The saves of x19 to x22 are `stp` at sp+512 and sp+528, which the instruction cannot hold. With
; -filetype=obj they become sp-512 and sp-496, where `bl visit` may overwrite them.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved x19 x20 x21 x22, llc 17..22
declare void @visit()

define preserve_allcc void @keeps_all() nounwind "frame-pointer"="all" {
  call void @visit()
  call void asm sideeffect "", "~{x19},~{x20},~{x21},~{x22},~{x23},~{x24},~{x25},~{x26},~{x27},~{x28}"()
  ret void
}
