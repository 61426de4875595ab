; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 %s -o -
; Correct code. The store in %beyond lies past the end of %table, as loop unrolling leaves on paths that never
; run. If it ran, the program would be at fault and not llc.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
define i32 @tally(i1 %never, <4 x i32> %v) nounwind {
  %table = alloca [8 x i32], align 16
  %start = bitcast [8 x i32]* %table to <4 x i32>*
  call void asm sideeffect "", "~{r4},~{r5},~{d8}"()
  store volatile <4 x i32> %v, <4 x i32>* %start
  br i1 %never, label %beyond, label %out
beyond:
  %past = getelementptr <4 x i32>, <4 x i32>* %start, i64 2
  store <4 x i32> %v, <4 x i32>* %past, align 4
  br label %out
out:
  %first = bitcast [8 x i32]* %table to i32*
  %r = load volatile i32, i32* %first
  ret i32 %r
}
