; RUN: llc -mtriple=riscv32-unknown-elf -O2 %s -o -
; The common end of two interrupt handlers is reached by `tail`, which overwrites the interrupted code's t1.
; regdiff-checks: values, preserved, callmask, unwind
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved x6, llc 20..22, pass machine-outliner
; regdiff-exercises: values

@port = external dso_local global i32

define void @on_timer() nounwind minsize optsize "interrupt"="machine" {
  store volatile i32 1, i32* @port
  store volatile i32 2, i32* @port
  store volatile i32 3, i32* @port
  ret void
}

define void @on_serial() nounwind minsize optsize "interrupt"="machine" {
  store volatile i32 7, i32* @port
  store volatile i32 2, i32* @port
  store volatile i32 3, i32* @port
  ret void
}
