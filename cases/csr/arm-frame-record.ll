; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=2
;
; In ARM mode on Linux the frame record is r11 and lr.

declare void @plain()

define void @f() nounwind "frame-pointer"="all" {
  call void @plain()
  ret void
}
