; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The prologue is moved into %work, where its probing loop takes r11 although that holds %v.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value

define i64 @f(i64 %n) nounwind "probe-stack"="inline-asm" {
entry:
  %buffer = alloca i8, i32 40000
  %v = call i64 asm sideeffect "leaq 3($1), $0", "={r11},r"(i64 %n)
  %skip = icmp eq i64 %n, 0
  br i1 %skip, label %out, label %work
work:
  store volatile i8 0, i8* %buffer
  br label %out
out:
  call void asm sideeffect "", "{r11}"(i64 %v)
  ret i64 %v
}
