; RUN: llc -mtriple=x86_64-linux-gnux32 -O2 %s -o -
; Correct. One `long double` comes in st0, and another goes to the stack through a 32-bit pointer.
; regdiff-checks: values
; regdiff-requires: llc 14..
declare x86_fp80 @on_stack(x86_fp80)
define x86_regcallcc x86_fp80 @in_register(x86_fp80 %x) nounwind {
  %sum = fadd x86_fp80 %x, %x
  ret x86_fp80 %sum
}
define x86_fp80 @f(x86_fp80 %x) nounwind {
  %y = call x86_fp80 @on_stack(x86_fp80 %x)
  %z = call x86_fp80 @on_stack(x86_fp80 %y)
  ret x86_fp80 %z
}
