; RUN: llc -mtriple=i686-linux-gnu -mattr=-sse -O2 %s -o -
; A handler, whose stack has any alignment, calls a C function without aligning esp to 16.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-alignment esp, llc 14..16
%frame = type { i32, i32, i32 }
declare void @work()
define x86_intrcc void @tick(%frame* byval(%frame) %f) nounwind {
  call void @work()
  ret void
}
