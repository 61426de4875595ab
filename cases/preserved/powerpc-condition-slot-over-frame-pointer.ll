; RUN: llc -mtriple=powerpc-linux-gnu -O2 %s -o -
; cr3 alone is stored over the saved frame pointer.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved r31, function fields
define void @fields() nounwind "frame-pointer"="all" {
  %local = alloca i32
  store volatile i32 0, i32* %local
  call void asm sideeffect "", "~{cr3}"()
  ret void
}
