; RUN: llc -mtriple=loongarch64-linux-gnu -O2 %s -o -
; With frame-pointer=reserved, the frame pointer holds no other value at a call.
; regdiff-checks: preserved, callmask, values
; regdiff-requires: llc 19..
; regdiff-expect: preserved unsound frame-chain r22, function crowded, llc 19..
declare void @outside()
define void @crowded(ptr %p) nounwind "frame-pointer"="reserved" {
  %v0 = load volatile i32, ptr %p
  %v1 = load volatile i32, ptr %p
  %v2 = load volatile i32, ptr %p
  %v3 = load volatile i32, ptr %p
  %v4 = load volatile i32, ptr %p
  %v5 = load volatile i32, ptr %p
  %v6 = load volatile i32, ptr %p
  %v7 = load volatile i32, ptr %p
  %v8 = load volatile i32, ptr %p
  %v9 = load volatile i32, ptr %p
  %v10 = load volatile i32, ptr %p
  %v11 = load volatile i32, ptr %p
  %v12 = load volatile i32, ptr %p
  %v13 = load volatile i32, ptr %p
  %v14 = load volatile i32, ptr %p
  %v15 = load volatile i32, ptr %p
  %v16 = load volatile i32, ptr %p
  %v17 = load volatile i32, ptr %p
  %v18 = load volatile i32, ptr %p
  %v19 = load volatile i32, ptr %p
  call void @outside()
  store volatile i32 %v0, ptr %p
  store volatile i32 %v1, ptr %p
  store volatile i32 %v2, ptr %p
  store volatile i32 %v3, ptr %p
  store volatile i32 %v4, ptr %p
  store volatile i32 %v5, ptr %p
  store volatile i32 %v6, ptr %p
  store volatile i32 %v7, ptr %p
  store volatile i32 %v8, ptr %p
  store volatile i32 %v9, ptr %p
  store volatile i32 %v10, ptr %p
  store volatile i32 %v11, ptr %p
  store volatile i32 %v12, ptr %p
  store volatile i32 %v13, ptr %p
  store volatile i32 %v14, ptr %p
  store volatile i32 %v15, ptr %p
  store volatile i32 %v16, ptr %p
  store volatile i32 %v17, ptr %p
  store volatile i32 %v18, ptr %p
  store volatile i32 %v19, ptr %p
  ret void
}
