; RUN: llc -mtriple=i386-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: changed_lists saved_registers
;
; Under no_caller_saved_registers, only an inreg argument takes a register out of the list.

define void @f(i32 inreg %in.eax, i32 %on.stack) nounwind "no_caller_saved_registers" {
  call void asm sideeffect "", "~{eax},~{ecx},~{edx}"()
  ret void
}
