; RUN: llc -mtriple=aarch64-windows-msvc -O2 %s -o -
; RUN: llc -mtriple=aarch64-windows-gnu -O0 %s -o -
; From llc 23, the canary is subtracted from the frame pointer, so the function needs one.
; regdiff-checks: csr, preserved, values
; regdiff-requires: llc 14..
declare void @use(i32*)
define void @guarded() nounwind sspreq {
  %local = alloca i32
  call void @use(i32* %local)
  ret void
}
