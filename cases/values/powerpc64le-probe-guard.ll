; RUN: llc -mtriple=powerpc64le-linux-gnu -mcpu=pwr9 -O0 %s -o -
; The code is right. The branch around the probing loop is the prologue's, and must not be paired
; with the program's first branch.
; regdiff-checks: values
; regdiff-requires: llc 22..
@g = external global [16384 x i8], align 64
define i64 @f(i64 %a10, i1 %v3, i1 %v22) "probe-stack"="inline-asm" {
  %local0 = alloca i8, i32 70000, align 8
  %local1 = alloca i8, i32 256, align 64
  br i1 %v3, label %leg2, label %leg14
leg2:
  store volatile i64 %a10, ptr %local0, align 8
  %v4 = load volatile i64, ptr %local0, align 8
  br label %leg14
leg14:
  br i1 %v22, label %leg20, label %leg21
leg20:
  %v23 = load volatile i32, ptr getelementptr (i8, ptr @g, i32 1280)
  ret i64 0
leg21:
  ret i64 0
}
