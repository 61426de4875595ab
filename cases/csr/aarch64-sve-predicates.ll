; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sve2p1 %s -o -
; regdiff-requires: llc 18..
; regdiff-checks: csr
; regdiff-exercises: saved_registers
;
; Four predicates fit in registers. From LLVM 19, five go by reference. A predicate counter brings
; SVE's convention as an argument, but not as a result.

declare void @plain()

define void @four([4 x <vscale x 16 x i1>]) nounwind {
  call void @plain()
  ret void
}

define void @five([5 x <vscale x 16 x i1>]) nounwind {
  call void @plain()
  ret void
}

define void @takes_counter(target("aarch64.svcount")) nounwind {
  call void @plain()
  ret void
}

define target("aarch64.svcount") @returns_counter() nounwind {
  call void @plain()
  ret target("aarch64.svcount") undef
}
