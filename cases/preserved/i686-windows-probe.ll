; RUN: llc -mtriple=i686-pc-windows-msvc -mattr=+sse2 -O2 %s -o -
; RUN: llc -mtriple=i686-pc-windows-gnu -mattr=+sse2 -O2 %s -o -
; The probe moves the stack before the vector registers are saved, and a callee moves it again.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-exercises: preserved
declare x86_stdcallcc void @outside(i32)
define void @large(i32 %a) nounwind "no_caller_saved_registers" {
  %p = alloca i8, i32 70000
  store volatile i8 0, i8* %p
  call x86_stdcallcc void @outside(i32 %a)
  ret void
}
