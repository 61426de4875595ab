; With a `swifterror` parameter, the function saves by System V's list, and its callers use Microsoft's mask.
; RUN: llc -mtriple=x86_64-unknown-uefi -O2 %s -o -
; regdiff-checks: preserved
; regdiff-requires: llc 22..
; regdiff-expect: preserved unsound callee-saved rdi
define swiftcc void @f(ptr swifterror %error) {
  call void asm sideeffect "", "~{rdi}"()
  ret void
}
