; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+reserve-x25 -O2 %s -o -
; The function sets a register that the user reserves, and the epilogue has to leave it so.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound reserved-restored x25, function set_cursor, llc 14..20
declare void @llvm.write_register.i64(metadata, i64)
define void @set_cursor(i64 %next) nounwind {
  call void @llvm.write_register.i64(metadata !0, i64 %next)
  ret void
}
!0 = !{!"x25"}
