; RUN: llc -mtriple=aarch64-linux-gnu -O0 %s -o -
; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; regdiff-checks: csr
; regdiff-exercises: call_masks=1
;
; GlobalISel knows that memcpy returns its first argument, and SelectionDAG does not.

declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)

define void @f(i8* %to, i8* %from, i64 %size) nounwind {
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* %from, i64 %size, i1 false)
  ret void
}
