; RUN: llc -mtriple=powerpc-linux-gnu -O2 %s -o -
; Saves come back through a realigned frame of variable size, which only one path sets up.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @outside(i8*, i8*)
define void @work(i1 %needed, i8 %n) nounwind {
  br i1 %needed, label %slow, label %done
slow:
  %aligned = alloca i8, i32 9000, align 64
  %dynamic = alloca i8, i8 %n
  call void asm sideeffect "", "~{r14},~{r28},~{f20},~{cr2}"()
  call void @outside(i8* %aligned, i8* %dynamic)
  br label %done
done:
  ret void
}
