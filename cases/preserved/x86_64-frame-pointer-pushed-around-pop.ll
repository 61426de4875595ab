; RUN: llc -mtriple=x86_64-linux-gnu -mattr=+egpr,+push2pop2,+ppx -O2 -enable-ipra %s -o -
; The code is right. rbp is pushed around a callee that pops, in a frame of varying size.
; regdiff-checks: preserved
; regdiff-requires: llc 22..
@g = external global [256 x i8], align 64
define preserve_nonecc void @f_2(i1 %v12, i8 %v22, i1 %v24) {
  %v3 = call i64 asm sideeffect "mov $$7, $0", "={r11}"()
  %v4 = load volatile i64, ptr @g
  br i1 %v12, label %b10, label %b11
b10:
  %v17 = call tailcc i64 @f_4(i8 0)
  %p23 = alloca i8, i8 %v22
  br i1 %v24, label %b10, label %b11
b11:
  ret void
}
define tailcc i64 @f_4(i8 %v4) {
  %p5 = alloca i8, i8 %v4
  ret i64 0
}
