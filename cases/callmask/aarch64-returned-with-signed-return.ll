; The callee reloads the argument that it returns, and `retaa` does not list the result.
; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+v8.3a -O0 %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: callmask
declare void @outside()

define i32 @same(i32 returned %value) "sign-return-address"="all" {
  call void @outside()
  ret i32 %value
}

define void @f() {
  %same = call i32 @same(i32 returned 1)
  ret void
}
