; A copy into no register becomes a move of a dense-math register, on which the printer crashes.
; RUN: llc -mtriple=powerpc64le-linux-gnu -mcpu=pwr8 -O0 %s -o -
; regdiff-checks: values
; regdiff-requires: llc 22..
; regdiff-expect: values unsound operands f0
define void @f(ptr %vector) {
  %unused = load volatile <2 x double>, ptr %vector
  ret void
}
