; RUN: llc -mtriple=x86_64-linux-gnu -O0 %s -o -
; From llc 20, rbp and rax are pushed around assembly that clobbers rbp. In a leaf the locals are in the red
; zone, so the pushes overwrite them.
; regdiff-checks: values
; regdiff-requires: llc 20..
; regdiff-expect: values unsound overlapping-slots, llc 20..
define i32 @keep(i32 %x) noinline nounwind optnone "frame-pointer"="all" {
  %v = alloca i32
  store i32 %x, ptr %v
  call void asm sideeffect "nop", "~{rbp}"()
  %r = load i32, ptr %v
  ret i32 %r
}
