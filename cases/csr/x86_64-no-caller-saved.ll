; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: changed_lists computed_masks
;
; no_caller_saved_registers keeps everything but the registers of arguments and results.

define i32 @keeps(i32 %a, i32 %b) nounwind "no_caller_saved_registers" {
  call void asm sideeffect "", "~{rcx},~{r11},~{xmm3}"()
  %sum = add i32 %a, %b
  ret i32 %sum
}

define i32 @calls() nounwind {
  %sum = call i32 @keeps(i32 1, i32 2) "no_caller_saved_registers"
  ret i32 %sum
}
