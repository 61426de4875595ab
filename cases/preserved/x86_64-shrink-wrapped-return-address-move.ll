; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The prologue makes room for the longer list of arguments in one leg, and both tail calls release it.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound return-address rip, llc 14..21
; regdiff-expect: preserved unsound return-address rip, llc 23..
declare tailcc void @few()
declare tailcc void @many([12 x i64])

define tailcc void @chooses(i1 %is_many) nounwind {
  br i1 %is_many, label %long, label %short
long:
  musttail call tailcc void @many([12 x i64] zeroinitializer)
  ret void
short:
  musttail call tailcc void @few()
  ret void
}
