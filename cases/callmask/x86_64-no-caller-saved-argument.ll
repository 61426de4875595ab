; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The mask clobbers edi, which carries an argument, and still preserves rdi.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 14..
; regdiff-expect: callmask unsound malformed-mask rdi, function entry
declare void @handler(i32) "no_caller_saved_registers"
define void @entry() nounwind {
  call void @handler(i32 1)
  ret void
}
