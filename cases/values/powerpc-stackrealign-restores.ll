; RUN: llc -mtriple=powerpc-linux-gnu -mcpu=g4 -O2 -relocation-model=pic %s -o -
; Correct. The epilogue restores the base pointer by way of the back chain, which it loads into r31.
; regdiff-checks: values
; regdiff-requires: llc 14
define <2 x i64> @f(<2 x i64> %a3) "stackrealign" {
entry:
  call void asm sideeffect "", "r,~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{r12},~{r14},~{r15},~{r16},~{r17},~{r18},~{r19},~{r20},~{r21},~{r22},~{r23},~{r24},~{r25},~{f16},~{f17},~{f18},~{f19},~{f20},~{f21},~{f22},~{f23},~{f24},~{f25},~{f26},~{f27},~{f28},~{f29},~{f30},~{f31},~{ctr},~{cc},~{v18},~{v19},~{v20},~{v21},~{cc}"(i32 18)
  ret <2 x i64> %a3
}
