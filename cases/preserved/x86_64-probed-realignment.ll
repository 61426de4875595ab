; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The path that probes its way down to the alignment meets the one that is aligned already.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
define void @paged() nounwind "probe-stack"="inline-asm" {
  %page = alloca [64 x i8], align 8192
  ret void
}
