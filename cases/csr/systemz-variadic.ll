; RUN: llc -mtriple=s390x-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; A variadic function saves r6 unless a named argument is in it.

define void @spills(i64 %a, ...) nounwind {
  ret void
}

define void @does_not(i64, i64, i64, i64, i64, ...) nounwind {
  ret void
}

define void @nor_after_fields({ i64, i64, i64, i64, i64 }, ...) nounwind {
  ret void
}
