; RUN: llc -mtriple=thumbv7m-none-eabi %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=4, llc 14..
;
; Thumb code with a realigned frame of variable size saves r6 as base pointer and r4 as a temporary.

declare void @use(i8*)

define void @f(i32 %n) nounwind {
  %aligned = alloca i8, align 64
  %dynamic = alloca i8, i32 %n
  call void @use(i8* %aligned)
  call void @use(i8* %dynamic)
  ret void
}
