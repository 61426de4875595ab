; RUN: llc -mtriple=aarch64-linux-gnu -O2 -mattr=+v8.3a %s -o -
; A leaf that only reads its return address has no need to overwrite or spill lr.
; regdiff-checks: waste
; regdiff-requires: llc 14..
; regdiff-expect: waste wasteful link-register-spill lr, function caller_pc, llc 14..20
declare i8* @llvm.returnaddress(i32)
define i64 @caller_pc() nounwind {
  %a = call i8* @llvm.returnaddress(i32 0)
  %i = ptrtoint i8* %a to i64
  ret i64 %i
}
