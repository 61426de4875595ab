; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The save of lr is paired with the later store, and its directive stays behind in the prologue.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind inexact return-address-rule lr, llc 15..
@table = internal global i64 0
declare void @use()

define i64 @f() uwtable {
  %local = alloca [2 x i64*]
  %second = getelementptr [2 x i64*], [2 x i64*]* %local, i64 0, i64 1
  store i64* @table, i64** %second
  call void @use()
  ret i64 0
}
