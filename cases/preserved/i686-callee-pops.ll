; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; The callee takes its arguments off the stack, on one of two paths.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare x86_stdcallcc void @outside(i32, i32)
define void @work(i1 %needed) nounwind {
  br i1 %needed, label %slow, label %done
slow:
  call void asm sideeffect "", "~{ebx}"()
  call x86_stdcallcc void @outside(i32 1, i32 2)
  br label %done
done:
  ret void
}
