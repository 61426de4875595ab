; RUN: llc -mtriple=s390x-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; A call saves r14, and with it r15.

declare void @plain()

define void @f() nounwind {
  call void @plain()
  ret void
}
