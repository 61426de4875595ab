; RUN: llc -mtriple=s390x-linux-gnu -O2 -enable-ipra %s -o -
; @inner saves and reloads r14/r15 even under the no-CSR optimisation, so they are not clobbered.
; regdiff-checks: waste
; regdiff-expect: waste wasteful kept-but-clobbered r14d, function entry, llc 6
declare void @outside()
define internal void @inner() noinline norecurse nounwind {
  call void @outside()
  ret void
}
define void @entry() nounwind {
  call void @inner()
  ret void
}
