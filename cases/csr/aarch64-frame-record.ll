; RUN: llc -mtriple=aarch64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2, llc 14..
;
; A frame pointer saves fp and lr together, even in a leaf.

define void @f() nounwind "frame-pointer"="all" {
  ret void
}
