; The lookup of the variable is a call through a pointer, which pops nothing, whatever the named callee does.
; RUN: llc -mtriple=x86_64-apple-macosx -mattr=+avx512f -O0 -enable-ipra -enable-shrink-wrap=false %s -o -
; regdiff-checks: preserved
; regdiff-requires: llc 15..
@tls = external thread_local global i32
define tailcc i32 @f_1(i32 %a0) {
  store i32 1, ptr @tls
  %v11 = call tailcc i32 @f_2()
  ret i32 %a0
}
declare tailcc i32 @f_2()
