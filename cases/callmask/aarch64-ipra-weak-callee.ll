; RUN: llc -mtriple=aarch64-linux-gnu -O2 -enable-ipra %s -o -
; The linker may pick another body for @tiny.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 7..
; regdiff-expect: callmask unsound replaceable-callee x9, function entry, llc 7
define weak void @tiny() nounwind {
  ret void
}
define void @entry() nounwind {
  %v = call i64 asm sideeffect "mov $0, #7", "={x9}"()
  call void @tiny()
  call void asm sideeffect "", "{x9}"(i64 %v)
  ret void
}
