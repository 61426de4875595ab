; RUN: llc -mtriple=powerpc64le-linux-gnu -O2 -relocation-model=pic %s -o -
; Each thread-local lookup is counted as 4 bytes and printed as 8, so the forward branch outgrows its 16 bits and goes backward.
; regdiff-checks: emitted
; regdiff-requires: llc 14..
; regdiff-expect: emitted unsound branch-target, llc ..21

@first = internal thread_local(localdynamic) global i32 0

define void @leap(i32 %n) nounwind {
  %skip = icmp eq i32 %n, 0
  br i1 %skip, label %out, label %long, !prof !0
long:
  store volatile i32 %n, i32* @first
  call void asm sideeffect ".space 32740", ""()
  br label %out
out:
  call void asm sideeffect "trap", ""()
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 9}
