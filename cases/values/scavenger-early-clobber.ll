; RUN: llc -mtriple=s390x-linux-gnu -O2 %s -o -
; The address of %cell is out of range and goes into a scavenged r1, which is also the early-clobber output.
; `ag` reads 9 as its base register, not the frame address.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value, llc 14..22
define i64 @far_slot(i64 %v) nounwind {
  %cell = alloca [1200 x i64]
  %low = alloca [1100 x i64]
  %l = bitcast [1100 x i64]* %low to i64*
  %c = bitcast [1200 x i64]* %cell to i64*
  store volatile i64 0, i64* %l
  store volatile i64 1, i64* %l
  store volatile i64 %v, i64* %c
  %r = call i64 asm sideeffect "lghi $0, 9\0Aag $0, $1", "=&{r1},*Q,~{cc}"(i64* elementtype(i64) %c)
  ret i64 %r
}
