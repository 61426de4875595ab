; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; A realigned frame of variable size saves rbx, its base pointer.

declare void @use(i8*)

define void @f(i32 %n) nounwind {
  %aligned = alloca i8, align 64
  %dynamic = alloca i8, i32 %n
  call void @use(i8* %aligned)
  call void @use(i8* %dynamic)
  ret void
}
