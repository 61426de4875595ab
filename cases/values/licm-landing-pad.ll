; RUN: llc -mtriple=s390x-linux-gnu -O2 %s -o -
; Post-RA machinelicm hoists `lghi %r6, 77` out of the loop, but the unwinder puts the exception pointer in r6
; at the landing pad. Every retry passes that pointer as the fifth argument, not 77.
; regdiff-checks: values
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value, llc 14..20
declare i32 @__gxx_personality_v0(...)
declare void @attempt(i64, i64, i64, i64, i64)

define i64 @retry(i64 %n) personality i32 (...)* @__gxx_personality_v0 {
entry:
  br label %again
again:
  invoke void @attempt(i64 1, i64 2, i64 3, i64 4, i64 77) to label %done unwind label %failed
failed:
  %e = landingpad { i8*, i32 } catch i8* null
  br label %again
done:
  ret i64 %n
}
