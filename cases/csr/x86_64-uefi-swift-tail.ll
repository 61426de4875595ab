; RUN: llc -mtriple=x86_64-uefi -O2 %s -o -
; On UEFI, `swifttailcc` keeps the registers that it keeps on System V, and not those of Windows.
; regdiff-checks: csr, preserved
; regdiff-requires: llc 21..
declare swifttailcc void @callee()
define swifttailcc void @caller() nounwind {
  call swifttailcc void @callee()
  ret void
}
