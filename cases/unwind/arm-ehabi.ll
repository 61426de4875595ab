; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 %s -o -
; The only table is that of EHABI, which is not in the MIR.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsupported
declare void @use(i8*)
define void @f() uwtable {
  %p = alloca i8
  call void @use(i8* %p)
  ret void
}
