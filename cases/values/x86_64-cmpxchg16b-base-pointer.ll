; RUN: llc -mtriple=x86_64-linux-gnu -mattr=+cx16 -O2 %s -o -
; The new value is put in rbx, and cmpxchg16b then addresses the local from rbx as if it were still the base pointer.
; The cause is that of https://github.com/llvm/llvm-project/issues/119959
; regdiff-checks: values, preserved, callmask, unwind
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value, llc 14..19, pass x86-expand-pseudo
; regdiff-exercises: values

declare void @fill(i128*, i8*)

define i1 @swap_local(i64 %bytes, i128 %old, i128 %new) nounwind {
  %cell = alloca i128, align 64
  %scratch = alloca i8, i64 %bytes, align 16
  call void @fill(i128* %cell, i8* %scratch)
  %pair = cmpxchg i128* %cell, i128 %old, i128 %new seq_cst seq_cst
  %won = extractvalue { i128, i1 } %pair, 1
  ret i1 %won
}
