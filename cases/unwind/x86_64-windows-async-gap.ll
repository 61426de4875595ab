; RUN: llc -mtriple=x86_64-pc-windows-msvc -O2 %s -o -
; The prologue's `sub rsp, 8` has no unwind code, so at the call the return address is sought 8 bytes too low.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound frame-address rbp, llc ..18

declare void @pause()

define swifttailcc void @resume(i8* swiftasync %job) uwtable "frame-pointer"="all" {
  call void asm sideeffect "", "~{rbx}"()
  call void @pause()
  ret void
}
