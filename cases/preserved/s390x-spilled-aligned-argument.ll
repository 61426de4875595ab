; The address of %local1 is spilled, and `mvc` copies it over that of %local0 among the arguments.
; RUN: llc -mtriple=s390x-linux-gnu -mcpu=z13 -O2 %s -o -
; regdiff-checks: preserved
; regdiff-requires: llc 15..
declare void @h.void.i32.i64.i64.ptr.i64.ptr.i64.ptr.i64.i64(i32, i64, i64, ptr, i64, ptr)
declare void @h.void.i64.i64.i64.i64.i64.ptr(i64, i64, i64, i64, i64, ptr)
define i32 @f(i1 %v47, i32 %v58, i32 %v63) {
  %local0 = alloca i8, i32 8192, align 512
  %local1 = alloca i8, i32 1024, align 4096
  br label %loop1
loop1:
  %v36 = call i64 asm sideeffect "lghi $0, 7", "=&r,r,~{r9},~{r10},~{r12},~{r13},~{r0},~{r1},~{r2},~{r3},~{r4},~{r14}"(i64 91)
  br i1 %v47, label %loop1, label %after48
after48:
  call void @h.void.i64.i64.i64.i64.i64.ptr(i64 1839975736, i64 118, i64 103, i64 63, i64 38, ptr %local0)
  call void @h.void.i32.i64.i64.ptr.i64.ptr.i64.ptr.i64.i64(i32 %v58, i64 1513528428, i64 95, ptr %local0, i64 1691590596, ptr %local1)
  ret i32 %v63
}
