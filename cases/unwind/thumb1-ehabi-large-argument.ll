; RUN: llc -mtriple=thumbv6m-none-eabi -O2 %s -o -
; The room for a large argument is made just before the call, and the function has no frame pointer. EHABI has one
; rule for the whole function, which leaves that room out.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound frame-address sp

declare void @take([200 x i32]* byval([200 x i32]))

define void @pass([200 x i32]* %words) uwtable {
  call void @take([200 x i32]* byval([200 x i32]) %words)
  ret void
}
