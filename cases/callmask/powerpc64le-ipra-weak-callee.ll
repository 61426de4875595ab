; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 -enable-ipra %s -o -
; The linker may pick another body for @tiny.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 7..
; regdiff-expect: callmask unsound replaceable-callee x11, function entry, llc 7
define weak void @tiny() nounwind {
  ret void
}
define void @entry() nounwind {
  %v = call i64 asm sideeffect "li $0, 7", "={r11}"()
  call void @tiny()
  call void asm sideeffect "", "{r11}"(i64 %v)
  ret void
}
