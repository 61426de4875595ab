; RUN: llc -mtriple=x86_64-linux-gnu -mcpu=atom -O2 %s -o -
; Correct code. A move becomes `lea (%edi), %eax`, whose base is outside its class but has an encoding.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-exercises: values

define i32 @entry(i32 %index, i32* %table) nounwind {
  %wide = zext i32 %index to i64
  %place = getelementptr i32, i32* %table, i64 %wide
  %value = load i32, i32* %place
  ret i32 %value
}
