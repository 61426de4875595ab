; RUN: llc -mtriple=thumbv7-linux-gnueabihf -O2 %s -o -
; Saves come back through a realigned frame of variable size, which only one path sets up.
; regdiff-checks: preserved, callmask, exec
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @outside(i8*, i8*)
define void @work(i1 %needed, i8 %n) nounwind {
  br i1 %needed, label %slow, label %done
slow:
  %aligned = alloca i8, i32 9000, align 64
  %dynamic = alloca i8, i8 %n
  call void asm sideeffect "", "~{r4},~{r8},~{r10},~{d8}"()
  call void @outside(i8* %aligned, i8* %dynamic)
  br label %done
done:
  ret void
}
