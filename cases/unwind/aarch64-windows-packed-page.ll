; RUN: llc -mtriple=aarch64-pc-windows-msvc -O2 %s -o -
; One `sub` makes 4096 bytes of room, but the packed entry stands for a prologue with two. So an unwinder
; takes the instruction after it for a part of the prologue, and is 16 bytes short.
; regdiff-checks: unwind
; regdiff-requires: llc 16..
; regdiff-expect: unwind unsound frame-address sp

define void @paged() "no-stack-arg-probe" {
  %room = alloca [4096 x i8]
  ret void
}
