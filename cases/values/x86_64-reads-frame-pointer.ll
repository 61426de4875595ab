; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; Correct. A program that names the frame pointer reads what the prologue puts there.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-exercises: values
declare i64 @llvm.read_register.i64(metadata)

define i64 @own_frame() nounwind "frame-pointer"="all" {
  %frame = call i64 @llvm.read_register.i64(metadata !0)
  ret i64 %frame
}

!0 = !{!"rbp"}
