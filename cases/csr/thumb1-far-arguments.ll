; RUN: llc -mtriple=thumbv6m-none-eabi %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: csr
; regdiff-exercises: saved_registers=4
;
; An argument beyond the frame pointer's reach costs a scratch register and its padding.

define i32 @f([40 x i32] %near, i32 %far) nounwind "frame-pointer"="all" {
  ret i32 %far
}
