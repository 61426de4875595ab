; RUN: llc -mtriple=s390x-linux-gnu -O2 %s -o -
; The output is spilled after the assembly, where the jump does not pass, and %jumped reloads it.
; regdiff-checks: values
; regdiff-requires: llc 17..
; regdiff-expect: values unsound lost-value
@seen = external global i64
define i128 @jump(i128 %kept) nounwind "frame-pointer"="all" {
entry:
  %v = callbr i64 asm sideeffect "lghi $0, 7\0Aj ${1:l}", "=r,!i,~{r0},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r13},~{r14}"() to label %straight [label %jumped]
jumped:
  store volatile i64 %v, ptr @seen
  br label %join
straight:
  %low = trunc i64 %v to i32
  br label %join
join:
  %unused = phi i32 [ %low, %straight ], [ 0, %jumped ]
  ret i128 %kept
}
