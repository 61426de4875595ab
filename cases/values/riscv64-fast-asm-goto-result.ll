; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+m,+c,+d -target-abi=lp64d -O0 %s -o -
; The target of the jump returns what the assembly left in a0, since the argument is not reloaded there.
; regdiff-checks: values
; regdiff-requires: llc 17..
; regdiff-expect: values unsound lost-value

define i64 @f(i64 %argument) {
  %v39 = callbr i64 asm sideeffect "li $0, 7", "={x10},r,!i"(i64 127) to label %next36 [label %side37]
side37:
  %v40 = trunc i64 %v39 to i32
  ret i64 %argument
next36:
  ret i64 %argument
}
