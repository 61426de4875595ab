; RUN: llc -mtriple=x86_64-linux-gnu -enable-ipra %s -o -
; RUN: llc -mtriple=riscv64-linux-gnu -enable-ipra %s -o -
; regdiff-exercises: regusage
define i32 @twice(i32 %x) noinline {
  %r = add i32 %x, %x
  ret i32 %r
}

define i32 @caller(i32 %x) {
  %a = call i32 @twice(i32 %x)
  %r = add i32 %a, %x
  ret i32 %r
}
