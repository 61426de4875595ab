; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The CIE has the letter `B` for the second key, and one signature covers the program counter. From llc 23, no directive
; follows the authentication of that one.
; regdiff-checks: unwind
; regdiff-requires: llc 19..
; regdiff-exercises: unwind
; regdiff-expect: unwind inexact signing-state, llc 23..

declare void @outside()

define void @second_key() uwtable "sign-return-address"="all" "sign-return-address-key"="b_key" {
  call void @outside()
  ret void
}

define void @with_counter() uwtable "sign-return-address"="all" "branch-protection-pauth-lr" "target-features"="+pauth-lr" {
  call void @outside()
  ret void
}
