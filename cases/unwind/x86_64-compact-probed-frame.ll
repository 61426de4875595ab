; RUN: llc -mtriple=x86_64-apple-macosx11 -O2 %s -o -
; The compact entry says to read the frame size at byte 3, as in `sub rsp, N`; the probe's `mov eax, N; call` lies there.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound frame-address rsp

declare void @scribble(i8*)

define void @roomy() uwtable "probe-stack"="__rust_probestack" {
  %room = alloca i8, i32 9000
  call void @scribble(i8* %room)
  ret void
}
