; RUN: llc -mtriple=s390x-linux-gnu -O2 -enable-ipra %s -o -
; A leaf that skips its saves may not use r14, which holds its return address.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound return-address r14d, function leaf
; regdiff-expect: exec unsound return-address r14d, function leaf
; regdiff-expect: exec unsupported, function entry
define internal void @leaf() norecurse nounwind {
  %v = call i64 asm sideeffect "lghi $0, 7", "={r14}"()
  ret void
}
define void @entry() nounwind {
  call void @leaf()
  ret void
}
