; RUN: llc -mtriple=powerpc64le-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: csr
;
; longjmp loads the TOC pointer and never reads it. That reserves x2, so it is not saved.

declare void @llvm.eh.sjlj.longjmp(i8*)

define void @leave(i8* %buffer) nounwind {
  call void @llvm.eh.sjlj.longjmp(i8* %buffer)
  unreachable
}
