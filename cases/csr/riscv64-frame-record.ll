; RUN: llc -mtriple=riscv64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; A frame pointer saves ra and s0, even in a leaf.

define void @f() nounwind "frame-pointer"="all" {
  ret void
}
