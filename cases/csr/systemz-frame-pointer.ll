; RUN: llc -mtriple=s390x-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2, llc 14..
;
; The frame pointer is r11.

define void @f() nounwind "frame-pointer"="all" {
  ret void
}
