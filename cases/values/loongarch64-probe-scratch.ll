; RUN: llc -mtriple=loongarch64-linux-gnu -O2 %s -o -
; The prologue is shrink-wrapped into %work, and its probe loop takes $t1, which holds %v.
; Before llc 23 there is no probe.
; regdiff-checks: values
; regdiff-requires: llc 16..
; regdiff-expect: values unsound lost-value, llc 23..
declare void @fill(ptr, i64)
define void @maybe(i64 %n) nounwind "probe-stack"="inline-asm" {
entry:
  %buf = alloca [65536 x i8]
  %v = call i64 asm sideeffect "addi.d $0, $1, 3", "={$r13},r"(i64 %n)
  %skip = icmp eq i64 %n, 0
  br i1 %skip, label %out, label %work
work:
  call void @fill(ptr %buf, i64 %v)
  br label %out
out:
  ret void
}
