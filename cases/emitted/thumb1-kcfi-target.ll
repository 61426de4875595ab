; RUN: llc -mtriple=thumbv6m-none-eabi -O2 %s -o -
; The printer's type check loads the hash into r2, which holds the target, so `blx r2` jumps to the hash.
; regdiff-checks: emitted
; regdiff-requires: llc 22..
; regdiff-expect: emitted unsound expansion r2

define void @relay(i32 %a, i32 %b, void (i32, i32)* %hook) nounwind {
  call void %hook(i32 %a, i32 %b) [ "kcfi"(i32 4660) ]
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 4, !"kcfi", i32 1}
