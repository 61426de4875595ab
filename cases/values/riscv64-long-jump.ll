; RUN: llc -mtriple=riscv64-linux-gnu -O2 %s -o -
; Correct code. Each arm is beyond the reach of `jal`, so the jump over it needs a register.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-exercises: values relaxed-branches

define i32 @far(i32 %a) nounwind {
  %is_zero = icmp eq i32 %a, 0
  br i1 %is_zero, label %one, label %two
one:
  call void asm sideeffect ".space 1048580", ""()
  ret i32 1
two:
  call void asm sideeffect ".space 1048584", ""()
  ret i32 2
}
