; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=x86_64-windows-msvc -O2 %s -o -
; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=arm64-apple-macosx -O2 %s -o -
; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 %s -o -
; RUN: llc -mtriple=armv7-apple-ios -O2 %s -o -
; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=powerpc-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=riscv32-unknown-elf -O2 %s -o -
; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+d -target-abi=lp64d -O2 %s -o -
; RUN: llc -mtriple=s390x-linux-gnu -O2 %s -o -
; RUN: llc -mtriple=loongarch64-linux-gnu -mattr=+d -O2 %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: callmask
; A call with each platform's C mask, so that a patch to any of them is held against its psABI.
declare void @outside()

define i32 @keeps(i32 %a) nounwind {
  call void @outside()
  ret i32 %a
}
