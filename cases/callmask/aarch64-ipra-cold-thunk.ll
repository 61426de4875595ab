; RUN: llc -mtriple=aarch64-linux-gnu -O2 -enable-ipra %s -o -
; The callee goes to .text.unlikely, which a linker may place out of a branch's reach.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound linker-thunk x16, function entry
define internal void @rare() nounwind !section_prefix !0 {
  ret void
}
define i64 @entry() nounwind {
  %v = call i64 asm sideeffect "mov $0, 7", "={x16}"()
  call void @rare()
  %w = call i64 asm sideeffect "mov $0, $1", "=r,{x16}"(i64 %v)
  ret i64 %w
}
!0 = !{!"function_section_prefix", !"unlikely"}
