; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; memmove and memset leave their arguments on the stack, unlike some routines of the runtime.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare void @llvm.memmove.p0i8.p0i8.i32(i8*, i8*, i32, i1)
declare void @llvm.memset.p0i8.i32(i8*, i8, i32, i1)
define void @shift(i8* %to, i8* %from, i32 %n, i1 %moves) nounwind {
  call void asm sideeffect "", "~{ebx},~{esi}"()
  br i1 %moves, label %move, label %clear
move:
  call void @llvm.memmove.p0i8.p0i8.i32(i8* %to, i8* %from, i32 %n, i1 false)
  br label %done
clear:
  call void @llvm.memset.p0i8.i32(i8* %to, i8 0, i32 %n, i1 false)
  br label %done
done:
  store volatile i8 1, i8* %from
  ret void
}
