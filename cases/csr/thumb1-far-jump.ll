; RUN: llc -mtriple=thumbv6m-none-eabi %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1
;
; A Thumb1 function of 2 KiB or more saves lr, since a far jump is a bl.

define void @f() nounwind {
  call void asm sideeffect ".space 2048", ""()
  ret void
}
