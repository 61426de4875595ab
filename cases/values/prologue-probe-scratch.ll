; RUN: llc -mtriple=riscv64-linux-gnu -O2 %s -o -
; The prologue is shrink-wrapped into %work, and its probe loop loads the page size into t2. `mv a1, t2` reads
; 4096, not %v. Before llc 20 there is no probe.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value, llc 20..
declare void @fill([65536 x i8]*, i64)
define void @maybe(i64 %n) nounwind "probe-stack"="inline-asm" {
entry:
  %buf = alloca [65536 x i8]
  %v = call i64 asm sideeffect "addi $0, $1, 3", "={x7},r"(i64 %n)
  %skip = icmp eq i64 %n, 0
  br i1 %skip, label %out, label %work
work:
  call void @fill([65536 x i8]* %buf, i64 %v)
  br label %out
out:
  ret void
}
