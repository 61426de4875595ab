; RUN: llc -mtriple=loongarch32-linux-gnu -mattr=+d -O2 %s -o -
; The 32-bit processor has the same frame, in words.
; regdiff-checks: csr, preserved, unwind
; regdiff-requires: llc 16..
; regdiff-exercises: saved_registers
declare void @use(ptr)
define double @keeps(double %x, i32 %n) {
  %fixed = alloca i8, align 64
  %dynamic = alloca i8, i32 %n
  call void @use(ptr %fixed)
  call void @use(ptr %dynamic)
  call void asm sideeffect "", "~{$f24}"()
  ret double %x
}
