; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=12
;
; A win64cc function saves all that a System V callee may overwrite.

declare void @plain()

declare win64cc void @special()

define win64cc void @keeps() nounwind {
  call void @plain()
  ret void
}

define void @calls() nounwind {
  call win64cc void @special()
  ret void
}
