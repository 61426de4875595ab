; RUN: llc -mtriple=riscv64-linux-gnu -O2 -enable-machine-outliner %s -o -
; The common end of two functions is reached by `tail`, which builds the address in t1 while t1 holds a value that the
; end stores.
; The cause is that of https://github.com/llvm/llvm-project/pull/177126
; regdiff-checks: values, preserved, callmask, unwind
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value x6, llc 20..22, pass machine-outliner
; regdiff-exercises: values

define void @first(i64* %out, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g) nounwind minsize {
  %h = load volatile i64, i64* %out
  %i = load volatile i64, i64* %out
  store volatile i64 %a, i64* %out
  store volatile i64 %b, i64* %out
  store volatile i64 %c, i64* %out
  store volatile i64 %d, i64* %out
  store volatile i64 %e, i64* %out
  store volatile i64 %f, i64* %out
  store volatile i64 %g, i64* %out
  store volatile i64 %h, i64* %out
  store volatile i64 %i, i64* %out
  ret void
}

define void @second(i64* %out, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g) nounwind minsize {
  %next = getelementptr i64, i64* %out, i64 1
  %h = load volatile i64, i64* %next
  %i = load volatile i64, i64* %next
  store volatile i64 %a, i64* %out
  store volatile i64 %b, i64* %out
  store volatile i64 %c, i64* %out
  store volatile i64 %d, i64* %out
  store volatile i64 %e, i64* %out
  store volatile i64 %f, i64* %out
  store volatile i64 %g, i64* %out
  store volatile i64 %h, i64* %out
  store volatile i64 %i, i64* %out
  ret void
}
