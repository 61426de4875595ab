; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+d -O2 %s -o -
; A realigned frame of variable size saves r1, r22 and r31.
; regdiff-checks: csr, preserved, unwind
; regdiff-requires: llc 16..
; regdiff-exercises: saved_registers
declare void @use(ptr)
define double @keeps(double %x, i64 %n) {
  %fixed = alloca i8, align 64
  %dynamic = alloca i8, i64 %n
  call void @use(ptr %fixed)
  call void @use(ptr %dynamic)
  call void asm sideeffect "", "~{$f24}"()
  ret double %x
}
