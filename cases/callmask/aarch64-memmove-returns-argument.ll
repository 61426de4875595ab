; RUN: llc -mtriple=aarch64-linux-gnu -O0 %s -o -
; memmove returns its first argument, so its mask may preserve x0.
; regdiff-checks: callmask
; regdiff-requires: llc 15..
; regdiff-exercises: callmask
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
define void @f(ptr %to, ptr %from, i64 %size) nounwind {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
  ret void
}
