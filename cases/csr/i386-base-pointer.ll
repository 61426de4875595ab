; RUN: llc -mtriple=i386-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; The base pointer of i386 is esi.

declare void @use(i8*)

define void @f(i32 %n) nounwind {
  %aligned = alloca i8, align 64
  %dynamic = alloca i8, i32 %n
  call void @use(i8* %aligned)
  call void @use(i8* %dynamic)
  ret void
}
