; RUN: llc -mtriple=thumbv7-pc-windows-msvc -O2 %s -o -
; The probe takes the size of the frame in words, and hands it back in bytes.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
define void @large() nounwind {
  %buffer = alloca [5000 x i8]
  ret void
}
