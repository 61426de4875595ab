; RUN: llc -mtriple=aarch64-pc-windows-msvc -O2 %s -o -
; The room for the tail call's arguments is too big to fold into a save, and the `sub sp` that makes it gets no unwind code.
; regdiff-checks: unwind
; regdiff-requires: llc 14..16 18
; regdiff-expect: unwind unsound frame-address sp, llc 18
; regdiff-expect: unwind inexact frame-address sp, llc 16

declare void @pause()
declare swifttailcc void @wide([8 x i64], [34 x i64])

define swifttailcc void @narrow(i64 %n) uwtable {
  call void asm sideeffect "", "~{x19}"()
  call void @pause()
  musttail call swifttailcc void @wide([8 x i64] undef, [34 x i64] undef)
  ret void
}
