; RUN: llc -mtriple=i686-linux-gnu -O2 %s -o -
; The frame is realigned through a copy of esp in eax, which the epilogue reloads over the result.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound result-overwritten eax, llc 17..
declare void @use(i8*, i32)
define i32 @f(i8* %p, i8* %q, i32 %n) nounwind "stackrealign" {
  call void asm sideeffect "", "~{eax},~{esi},~{ecx},~{edx},~{edi},~{esp}"()
  %lacks_q = icmp eq i8* %q, null
  br i1 %lacks_q, label %test, label %call
test:
  %has_p = icmp ne i8* %p, null
  %has_n = icmp ne i32 %n, 0
  %both = and i1 %has_p, %has_n
  br i1 %both, label %call, label %done
call:
  call void @use(i8* %p, i32 %n)
  br label %done
done:
  %r = phi i32 [ 1, %call ], [ 0, %test ]
  ret i32 %r
}
