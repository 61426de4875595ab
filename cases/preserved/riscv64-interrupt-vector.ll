; RUN: llc -mtriple=riscv64-unknown-elf -mattr=+v -O2 < %s
; llc 16 to 20 do `vle32.v v8` in a handler and save only a0, so the interrupted code loses v8. (14 uses no
; vectors here.)
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved v8, llc 15..20

@src = external global <4 x i32>
@dst = external global <4 x i32>

define void @tick() "interrupt"="machine" {
  %v = load <4 x i32>, <4 x i32>* @src
  %w = add <4 x i32> %v, %v
  store <4 x i32> %w, <4 x i32>* @dst
  ret void
}
