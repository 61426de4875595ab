; RUN: llc -mtriple=thumbv6m-none-eabi -mattr=+aapcs-frame-chain -frame-pointer=all %s -o -
; regdiff-requires: llc 19..
; regdiff-checks: csr
; regdiff-exercises: saved_registers=4
;
; The unnamed arguments are stored relative to r11, which Thumb1 must first copy to a low register.

declare void @llvm.va_start.p0(ptr)

define void @f(ptr %list, ...) nounwind {
  call void @llvm.va_start.p0(ptr %list)
  ret void
}
