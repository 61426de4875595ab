; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 %s -o -
; Each condition field is rotated into place, stored, loaded and rotated back.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @outside()
define coldcc void @rare() nounwind {
  call void @outside()
  ret void
}
