; RUN: llc -mtriple=x86_64-unknown-none -mattr=-sse,+soft-float -O2 %s -o -
; In a handler with an error code, a local that asks for 64 bytes is at rsp+8 after rsp is aligned.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound object-alignment rsp, llc 14..22
%frame = type { i64, i64, i64, i64, i64 }
declare void @note(i64*, i64)
define x86_intrcc void @fault(%frame* byval(%frame) %f, i64 %code) nounwind {
  %buf = alloca i64, align 64
  call void @note(i64* %buf, i64 %code)
  ret void
}
