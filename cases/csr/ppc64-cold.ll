; RUN: llc -mtriple=powerpc64le-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=2, llc 14..
;
; coldcc keeps most volatile registers.

declare void @plain()

declare coldcc void @special()

define coldcc void @keeps() nounwind {
  call void @plain()
  ret void
}

define void @calls() nounwind {
  call coldcc void @special()
  ret void
}
