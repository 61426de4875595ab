; RUN: llc -mtriple=x86_64-linux-gnu -O2 < %s
; The second argument of ghccc travels in rbp. llc 14 to 19 load it while the CFA is still rbp+16, so the
; table is wrong at `callq enter` and exceptions break. 20 to 22 are right at the call, but their rule
; *(rsp+8)+16 is stale for one instruction, at the `popq %rbp` after it.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound frame-address rbp, llc ..19
; regdiff-expect: unwind inexact frame-address, llc 20..

declare ghccc void @enter(i64, i64)

define void @run(i64 %a, i64 %b) uwtable "frame-pointer"="all" {
  call ghccc void @enter(i64 %a, i64 %b)
  ret void
}
