; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; After a dynamic alloca, a structure that asks for 64 bytes of alignment is passed at a multiple of 16.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-alignment rsp, function varying
%line = type { [16 x i32] }
declare void @take(%line* byval(%line) align 64)
define void @varying(%line* %p, i32 %n) nounwind {
  %room = alloca i8, i32 %n
  store volatile i8 0, i8* %room
  call void @take(%line* byval(%line) align 64 %p)
  ret void
}
define void @correct(%line* %p) nounwind {
  call void @take(%line* byval(%line) align 64 %p)
  ret void
}
