; RUN: llc -mtriple=x86_64-linux-gnu -O2 -enable-ipra %s -o -
; The linker may pick another body for @hook.
; regdiff-checks: preserved, callmask
; regdiff-expect: callmask unsound replaceable-callee rdi, function entry, llc 6..7
define weak void @hook() noinline nounwind {
  ret void
}
define i64 @entry(i64 %keep) nounwind {
  call void @hook()
  ret i64 %keep
}
