; RUN: llc -mtriple=x86_64-pc-windows-msvc %s -o -
; regdiff-checks: csr
; regdiff-exercises: changed_lists computed_masks
;
; On Windows, x86_regcallcc keeps r10 and r11 unless they carry arguments.

declare x86_regcallcc void @callee([8 x i64])

define x86_regcallcc void @f([8 x i64] %all) nounwind {
  call x86_regcallcc void @callee([8 x i64] %all)
  call void asm sideeffect "", "~{r10},~{r11}"()
  ret void
}
