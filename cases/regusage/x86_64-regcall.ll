; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; A collected mask replaces the one that x86_regcallcc computed for the call.

define x86_regcallcc i64 @callee(i64 %a, i64 %b) nounwind {
  %sum = add i64 %a, %b
  ret i64 %sum
}

define i64 @caller() nounwind {
  %sum = call x86_regcallcc i64 @callee(i64 1, i64 2)
  ret i64 %sum
}
