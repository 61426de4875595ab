; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+mops -O2 %s -o -
; Instruction selection copies a length of 32 bits into a register of 64. No such copy exists, and an llc without
; assertions writes `mrs x9, NZCV` for it, so the flags become the length.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value, pass postrapseudos

declare void @llvm.memset.p0i8.i32(i8*, i8, i32, i1)

define void @fill(i8* %p, i32 %length) nounwind {
  call void @llvm.memset.p0i8.i32(i8* %p, i8 3, i32 %length, i1 false)
  ret void
}
