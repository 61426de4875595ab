; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; The pop of the stack argument is part of the epilogue, which the early return passes by.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer sp
declare void @callee() nounwind

define tailcc void @pops(i1 %calls, [8 x i64] %on_stack) nounwind {
  br i1 %calls, label %call, label %done
call:
  call void @callee()
  br label %done
done:
  ret void
}
