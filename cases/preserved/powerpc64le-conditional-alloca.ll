; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 %s -o -
; The paths meet with different stack pointers, and the back chain is at the top of each.
; regdiff-checks: preserved
; regdiff-exercises: preserved
declare void @use(i8*)
define void @f(i1 %grow, i64 %size) nounwind {
  call void @use(i8* null)
  br i1 %grow, label %more, label %done
more:
  %p = alloca i8, i64 %size
  call void @use(i8* %p)
  br label %done
done:
  call void @use(i8* null)
  ret void
}
