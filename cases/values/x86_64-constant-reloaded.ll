; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; Correct. A load from the middle of a constant is made again in the loop.
; regdiff-checks: values
; regdiff-requires: llc 14..
@table = external constant [8 x i32]
declare i1 @other(<4 x i32>)
define void @f() nounwind {
entry:
  %part = load <4 x i32>, <4 x i32>* bitcast (i32* getelementptr inbounds ([8 x i32], [8 x i32]* @table, i64 0, i64 1) to <4 x i32>*), align 4
  br label %loop
loop:
  %again = call i1 @other(<4 x i32> %part)
  br i1 %again, label %loop, label %done
done:
  ret void
}
