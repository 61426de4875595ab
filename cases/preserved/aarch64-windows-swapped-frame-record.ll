; RUN: llc -mtriple=aarch64-pc-windows-msvc -O2 %s -o -
; A frame record has the caller's frame pointer first, and then the return address.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound frame-chain fp, llc 14..21
declare void @outside()
define swifttailcc void @f() nounwind "frame-pointer"="non-leaf" {
  call void @outside()
  ret void
}
