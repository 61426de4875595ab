; RUN: llc -mtriple=s390x-linux-gnu -mcpu=z13 -O2 %s -o -
; Tail merging keeps one side's nsw, so the compare with zero is dropped, and a sum that wraps to a negative value is
; not seen as one.
; The cause is that of bug 231 for x86 of SemiAnalysisAI/FuzzX.
; regdiff-checks: values, preserved, callmask, unwind
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value, pass branch-folder
; regdiff-exercises: values

declare void @negative()

define void @step(i1 %may_wrap, i64 %a, i64 %b, i64* %out) nounwind {
  br i1 %may_wrap, label %any, label %small
any:
  store volatile i64 1, i64* %out
  %w = add i64 %a, %b
  store volatile i64 %w, i64* %out
  %wn = icmp slt i64 %w, 0
  br i1 %wn, label %below, label %done
small:
  store volatile i64 2, i64* %out
  %s = add nsw i64 %a, %b
  store volatile i64 %s, i64* %out
  %sn = icmp slt i64 %s, 0
  br i1 %sn, label %below, label %done
below:
  tail call void @negative()
  ret void
done:
  ret void
}
