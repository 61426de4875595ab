; RUN: llc -mtriple=thumbv6m-none-eabi -O2 -force-dwarf-frame-section %s -o -
; Correct code. The size of the frame comes from the constant pool.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-exercises: unwind
declare void @use(i8*)
define void @f() {
  %p = alloca i8, i32 5000
  call void @use(i8* %p)
  ret void
}
