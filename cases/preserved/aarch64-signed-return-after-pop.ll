; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The return address is checked after the arguments are popped, with another sp than it was signed with.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound return-address lr, llc 14..22
define tailcc void @f([8 x i64], i64) nounwind "sign-return-address"="all" {
  ret void
}
