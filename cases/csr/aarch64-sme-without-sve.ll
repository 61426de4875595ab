; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sme %s -o -
; regdiff-requires: llc 16..
; regdiff-checks: csr
; regdiff-exercises: csr
;
; Outside streaming mode, SME alone gives no SVE registers from LLVM 19 on. A scalable argument then
; leaves the function with the base convention, which saves d8 and not z8.

define void @plain(<vscale x 4 x i32> %unused) nounwind {
  call void asm sideeffect "", "~{d8}"()
  ret void
}

define void @compatible(<vscale x 16 x i1> %unused) nounwind "aarch64_pstate_sm_compatible" {
  call void asm sideeffect "", "~{d8}"()
  ret void
}

define void @streaming(<vscale x 4 x i32> %unused) nounwind "aarch64_pstate_sm_enabled" {
  call void asm sideeffect "", "~{d8}"()
  ret void
}
