; RUN: llc -mtriple=x86_64-windows-msvc -mattr=+egpr -O2 %s -o -
; From llc 23, Windows preserves r30 and r31, and the check of Control Flow Guard has a 64-bit mask.
; regdiff-checks: csr, preserved, callmask
; regdiff-requires: llc 19..
declare swifttailcc void @swift()
declare cfguard_checkcc void @guard()
define void @plain() nounwind {
  call void asm sideeffect "", "~{r29},~{r30}"()
  ret void
}
define swifttailcc void @calls() nounwind {
  call swifttailcc void @swift()
  ret void
}
define coldcc void @checks() nounwind "no_callee_saved_registers" {
  call cfguard_checkcc void @guard()
  ret void
}
