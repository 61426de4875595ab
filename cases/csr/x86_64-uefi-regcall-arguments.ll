; On UEFI, `regcall` has the argument registers of System V, so r12 takes the last one and is not saved.
; RUN: llc -mtriple=x86_64-unknown-uefi -mattr=+avx512f -O2 -enable-ipra -function-sections %s -o -
; regdiff-checks: csr
; regdiff-requires: llc 14..
define x86_regcallcc i64 @f_3(i64 %a0, i64 %a1, i64 %a2, i64 %a3, i64 %a4, i64 %a5, i64 %a6, i64 %a7) { ret i64 0 }
