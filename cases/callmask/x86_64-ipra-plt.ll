; RUN: llc -mtriple=x86_64-linux-gnu -O2 -relocation-model=pic -enable-ipra %s -o -
; @tiny is preemptible and is called through the PLT: resolver or replacement may use any scratch register.
; regdiff-checks: preserved, callmask
; regdiff-expect: callmask unsound replaceable-callee r11, function entry
define void @tiny() noinline nounwind {
  ret void
}
define i64 @entry(i64 %seed) nounwind {
  %v = call i64 asm sideeffect "movq $1, $0", "={r11},r"(i64 %seed)
  call void @tiny()
  %w = call i64 asm sideeffect "movq $1, $0", "=r,{r11}"(i64 %v)
  ret i64 %w
}
