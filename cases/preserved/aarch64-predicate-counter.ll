; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sve2p1 -O2 %s -o -
; A predicate counter goes in a predicate register, so both functions preserve p4 to p15.
; regdiff-checks: preserved
; regdiff-requires: llc 18..
; regdiff-expect: preserved unsound callee-saved p5, function gives, llc 18..
define target("aarch64.svcount") @gives() nounwind {
  call void asm sideeffect "", "~{p5}"()
  ret target("aarch64.svcount") zeroinitializer
}
define void @takes(target("aarch64.svcount") %count) nounwind {
  call void asm sideeffect "", "~{p5}"()
  ret void
}
